from harness import Field, Finding


def check(transcript, recording):
    got, recorded = (screen.split(b"\n")[0].decode() for screen in (transcript, recording))
    problems = [] if got.startswith("echo ") else ["no greeting"]
    fields = [Field("text", recorded, got), Field("words", None, None, str(len(got.split())))]
    yield Finding("greetings", 1, problems, fields)
