def collect_shader_info(editor, context):
    pass
