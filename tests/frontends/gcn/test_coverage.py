from tests.frontends.gcn import coverage


def test_coverage_table_in_the_docs_is_current():
    assert coverage.PAGE.read_text() == coverage.page(), coverage.__doc__
