"""The human experiment: build it, serve it to browsers, and score the answers.

`create.create_study`, `serve.serve_study`, `status.study_status`, `status.release_participant` and
`score.score_study` stand behind the commands.
"""
