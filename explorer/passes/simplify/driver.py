def simplify(editor, context):
    pass
