"""Generating images, speech, music, sound and video."""

import json
import os
import random

import pytest
from media_server import KEYS, clip, picture, probe, tone
from model_server import call

AUDIO = ("-c", "media.audio.enabled=true")
CALLS = {
    "image": {"prompts": ["a fox"]},
    "music": {"queries": ["calm piano"]},
    "sound": {"prompt": "a door"},
    "video": {"prompt": "waves"},
}


def made(adze, data):
    (name,) = data["files"]
    return (adze.work / name).read_bytes()


@pytest.mark.parametrize("category", CALLS)
def test_a_category_is_off_until_it_is_on_and_then_says_what_it_lacks(adze, category):
    for name in (f"media_generate_{category}", f"media.generate_{category}"):
        off = adze.pipe()(name, **CALLS[category])
        assert off["error"] == "unknown_tool" and f"/media {category} on" in off["text"]
    result = adze.pipe("-c", f"media.{category}.enabled=true")(f"media.generate_{category}", **CALLS[category])
    assert result["error"] == "unavailable" and any(name in result["text"] for name in KEYS)
    assert not list(adze.work.iterdir()) and not (adze.home / ".local/share/adze/media").exists()


def test_bad_arguments_are_refused_before_anything_is_sent(adze, services):
    adze.write("a.png", picture())
    adze.write("text.png", "words")
    adze.write(".env", picture())
    providers = {"image": "openai", "audio": "openai", "music": "elevenlabs", "sound": "elevenlabs", "video": "fal"}
    tool = adze.pipe(*[flag for pair in providers.items() for flag in services.flags(*pair)])
    for category, arguments, error in [
        ("image", {"prompts": []}, "invalid_arguments"),
        ("image", {"prompts": ["p"] * 11}, "invalid_arguments"),
        ("image", {"prompts": ["p", " "]}, "invalid_arguments"),
        ("image", {"aspect_ratio": "wide"}, "invalid_arguments"),
        ("image", {"task_type": "edit"}, "invalid_arguments"),
        ("image", {"task_type": "try_on", "images": ["a.png"]}, "invalid_arguments"),
        ("image", {"images": ["text.png"]}, "invalid_arguments"),
        ("image", {"images": ["b.png"]}, "not_found"),
        ("image", {"images": [".env"]}, "protected"),
        ("image", {"output": "a.png"}, "exists"),
        ("image", {"output": "a.png/b.png"}, "exists"),
        ("image", {"output": "b.txt"}, "invalid_arguments"),
        ("image", {"output": "b" * 300}, "invalid_arguments"),
        ("image", {"output": "../b.png"}, "outside_workspace"),
        ("image", {"output": ".git/b.png"}, "protected"),
        ("audio", {"text": ""}, "invalid_arguments"),
        ("audio", {"text": "a" * 50_001}, "invalid_arguments"),
        ("audio", {"text": "a", "language": "../x"}, "invalid_arguments"),
        ("music", {"duration_seconds": 29}, "invalid_arguments"),
        ("music", {"duration_seconds": 501}, "invalid_arguments"),
        ("music", {"duration_seconds": 30, "lyrics": "la\n\n" * 11}, "invalid_arguments"),
        ("sound", {"duration_seconds": 0.9}, "invalid_arguments"),
        ("sound", {"duration_seconds": 31}, "invalid_arguments"),
        ("video", {"duration_seconds": 0}, "invalid_arguments"),
        ("video", {"duration_seconds": 61}, "invalid_arguments"),
        ("video", {"audio": "a.png"}, "invalid_arguments"),
    ]:
        result = tool(f"media_generate_{category}", **CALLS.get(category, {}) | arguments)
        assert result.get("error") == error, (arguments, result)
    assert not services.seen


def test_espeak_speaks_for_free_in_each_voice(adze):
    tool = adze.pipe(*AUDIO, "-c", "media.credits=0")
    voices = [
        {"language": code, "gender": gender} for code in ("en-GB", "de_DE", "zh") for gender in ("female", "male")
    ]
    results = [tool.data("media_generate_audio", text="Good morning, 12", **voice) for voice in voices]
    assert [data["files"] for data in results[:2]] == [["media/good-morning-12.wav"], ["media/good-morning-12-2.wav"]]
    assert len({made(adze, data) for data in results}) == 6 and results[0]["credits"] == 0
    kind, seconds, _ = probe(made(adze, results[0]))
    assert kind == "wav" and 0.5 < seconds < 4
    unknown = tool("media_generate_audio", text="a", language="xx")
    assert unknown["error"] == "invalid_arguments" and "xx" in unknown["text"]


def test_espeak_takes_text_as_text(adze):
    tool = adze.pipe(*AUDIO)

    def say(text):
        return made(adze, tool.data("media_generate_audio", text=text))

    assert len(say("--help")) > 2000
    assert say("[[h@loU]]") == say("[ [h@loU]]") and say("a\x0190Sb") == say("a 90Sb")
    assert say("\ufeffone\r\ntwo\r\n") == say("one\ntwo")


def test_output_names_a_file_a_format_or_a_folder(adze):
    os.umask(old := os.umask(0))
    tool = adze.pipe(*AUDIO)
    for output, name, kind in [
        ("site/grüß dich.MP3", "site/grüß dich.MP3", "mp3"),
        ("site", "site/hi.wav", "wav"),
        ("new/", "new/hi.wav", "wav"),
        ("bare", "bare.wav", "wav"),
        ("a.ogg", "a.ogg", "ogg"),
        ("a.m4a", "a.m4a", "mov"),
    ]:
        data = tool.data("media_generate_audio", text="hi", output=output)
        assert data["files"] == [name] and probe(made(adze, data))[0].startswith(kind)
    assert (adze.work / "bare.wav").stat().st_mode & 0o777 == 0o666 & ~old


def test_undo_takes_a_generated_file_away(adze):
    assert adze.run("tool", "--yolo", *AUDIO, "media_generate_audio", '{"text": "hi"}').code == 0
    assert adze.run("undo", "--yes").code == 0 and not (adze.work / "media/hi.wav").exists()


def test_a_missing_program_disables_its_own_feature_alone(adze, services):
    adze.env["PATH"] = str(adze.home)
    tool = adze.pipe(*AUDIO, *services.flags("video", "fal"), *services.flags("sound", "elevenlabs"))
    for name, arguments, package in [
        ("audio", {"text": "hi"}, "espeak-ng"),
        ("video", {"prompt": "p", "duration_seconds": 20}, "ffmpeg"),
        ("video", {"prompt": "p", "duration_seconds": 1}, "ffmpeg"),
        ("sound", {"prompt": "p", "output": "a.wav"}, "ffmpeg"),
    ]:
        result = tool(f"media_generate_{name}", **arguments)
        assert result["error"] == "unavailable" and f"package {package}" in result["text"]
    assert not services.seen
    assert made(adze, tool.data("media_generate_video", prompt="p")) == clip(5)
    assert made(adze, tool.data("media_generate_sound", prompt="p")) == tone()


def test_the_default_provider_is_the_first_with_a_key(adze, services):
    def provider(name):
        flags = ("-c", "media.image.enabled=true", "-c", f"media.image.base_url={services.url(name)}/")
        adze.pipe(*flags).data("media_generate_image", prompts=["p"])
        return services.posts()[-1].path.split("/")[1]

    assert provider("openai") == "openai"
    del adze.env["OPENAI_API_KEY"]
    assert adze.run("auth", "set", "fal", stdin=adze.env.pop("FAL_KEY").encode()).code == 0
    assert provider("fal") == "fal"


def test_a_project_chooses_its_provider_once_trusted_and_leaves_the_old_ones_address(adze, services):
    adze.settings(
        f'[media.image]\nenabled = true\nprovider = "openai"\nmodel = "mine"\nbase_url = "{services.url("openai")}"'
    )
    adze.write(".adze/config.toml", f'[media.image]\nprovider = "FAL"\nbase_url = "{services.url("fal")}"')
    adze.pipe().data("media_generate_image", prompts=["p"])
    adze.run("trust")
    adze.pipe().data("media_generate_image", prompts=["p"])
    first, second = services.posts()
    assert first.body["model"] == "mine" and second.path == "/fal/fal-ai/nano-banana-2"


def test_no_child_gets_the_keys(adze, services):
    printed = adze.pipe().data("shell", command="env")["stdout"]
    assert "PATH=" in printed and not any(name in printed for name in KEYS)


def test_openai_images(adze, services):
    tool = adze.pipe(*services.flags("image", "openai"))
    data = tool.data("media_generate_image", prompts=["Fox!", "fox", "狐"], style="ink")
    assert data["files"] == [
        "media/fox.png",
        "media/fox-2.png",
        "media/untitled.png",
    ]
    assert data["credits"] == 3 and (adze.work / "media/fox.png").read_bytes() == picture()
    assert "狐\n\nStyle: ink" in [seen.body["prompt"] for seen in services.posts()]
    assert tool.data("media_generate_image", prompts=["a", "b"], output="x.jpeg")["files"] == ["x-1.jpeg", "x-2.jpeg"]
    assert (adze.work / "x-2.jpeg").read_bytes() == picture("jpg")

    schema = next(
        t for t in adze.run("tools", "--json", *services.flags("image", "openai")).json if "image" in t["name"]
    )
    for ratio in schema["parameters"]["properties"]["aspect_ratio"]["enum"]:
        tool.data("media_generate_image", prompts=["p"], aspect_ratio=ratio)
        width, height = map(int, services.seen[-1].body["size"].split("x"))
        across, down = map(int, ratio.split(":"))
        assert width * down == height * across


def test_openai_edits_send_the_images_without_their_names(adze, services):
    adze.write("private/me.png", picture("jpg"))
    adze.write("private/coat.png", picture())
    tool = adze.pipe(*services.flags("image", "openai"))
    tool.data("media_generate_image", prompts=['say "hi"\n--'], images=["private/me.png"])
    tool.data("media_generate_image", prompts=["p"], task_type="try_on", images=["private/me.png", "private/coat.png"])
    edit, try_on = services.seen
    assert edit.body["image"].content == picture("jpg") and edit.body["prompt"] == 'say "hi"\n--'
    assert [image.type for image in try_on.body["image[]"]] == ["image/jpeg", "image/png"]
    assert b"private" not in try_on.data and b"coat" not in try_on.data


@pytest.mark.parametrize(
    ("settings", "arguments", "model"),
    [
        ({}, {"aspect_ratio": "21:9"}, "fal-ai/nano-banana-2"),
        ({"model": "fal-ai/flux-2-pro"}, {"aspect_ratio": "16:9"}, "fal-ai/flux-2-pro"),
        ({}, {"task_type": "edit", "images": ["a.png"]}, "fal-ai/nano-banana-2/edit"),
        ({}, {"task_type": "try_on", "images": ["a.png", "b.jpg"]}, "fal-ai/fashn/tryon/v1.6"),
        (
            {"try_on_model": "fal-ai/kling/v1-5/kolors-virtual-try-on"},
            {"task_type": "try_on", "images": ["a.png", "b.jpg"]},
            "fal-ai/kling/v1-5/kolors-virtual-try-on",
        ),
    ],
)
def test_fal_images(adze, services, settings, arguments, model):
    adze.write("a.png", picture())
    adze.write("b.jpg", picture("jpg"))
    data = adze.pipe(*services.flags("image", "fal", **settings)).data(
        "media_generate_image", prompts=["p", "q"], **arguments
    )
    assert [request.model for request in services.queue] == [model] * 2
    assert [(adze.work / name).read_bytes()[:4] for name in data["files"]] == [b"\x89PNG"] * 2
    sent = [(adze.work / name).read_bytes() for name in arguments.get("images", [])]
    assert [upload.content for upload in services.stored.values()] == sent
    if garment := services.queue[0].input.get("garment_image"):
        assert services.file_at(garment) == picture("jpg")


@pytest.mark.parametrize("provider", ["openai", "elevenlabs"])
def test_hosted_speech_is_split_between_sentences_and_joined(adze, services, provider):
    tool = adze.pipe(*services.flags("audio", provider, male_voice="echo"))
    assert made(adze, tool.data("media_generate_audio", text="Hallo", gender="male", language="de")) == tone()
    assert "echo" in services.seen[0].path + services.seen[0].body.get("voice", "")

    text = " ".join(f"Sentence number {n} is grün." for n in range(350))
    data = tool.data("media_generate_audio", text=text)
    pieces = [
        seen.body.get("input") or seen.body["text"] for seen in services.seen[1:] if not seen.path.endswith("voices")
    ]
    assert len(pieces) == 3 and " ".join(pieces) == text and all(piece.endswith(".") for piece in pieces)
    assert probe(made(adze, data))[1] == pytest.approx(3, abs=0.3) and data["credits"] == 1


def test_music_and_sound(adze, services):
    tool = adze.pipe(*services.flags("music", "elevenlabs"), *services.flags("sound", "elevenlabs"))
    assert len(tool.data("media_generate_music", queries=["jazz", "folk"], duration_seconds=500)["files"]) == 2
    assert made(adze, tool.data("media_generate_sound", prompt="a door", duration_seconds=1.5)) == tone()
    jazz, _, door = (seen.body for seen in services.seen)
    assert (jazz["prompt"], jazz["music_length_ms"], door["duration_seconds"]) == ("jazz", 500_000, 1.5)


def test_lyrics_become_a_plan_that_has_every_word_and_the_whole_length(adze, services):
    tool = adze.pipe(*services.flags("music", "elevenlabs"))
    dice = random.Random(7)
    for seconds in [30, 120, 120.5, 121, 123, 241, 500, *(dice.randint(60, 500) for _ in range(12))]:
        verses = [
            dice.choice(["", "[Chorus]\n", "[Verse]\n\n"])
            + "\n".join("lä " * dice.choice([3, 3, 3, 90]) for _ in range(dice.choice([1, 4, 35])))
            for _ in range(dice.choice([1, 1, 2, 4]))
        ]
        lyrics = "\n\n".join(verses).replace("\n", dice.choice(["\n", "\r\n"]))
        tool.data("media_generate_music", queries=["folk"], lyrics=lyrics, duration_seconds=seconds)
        chunks = services.seen[-1].body["composition_plan"]["chunks"]
        assert sum(chunk["duration_ms"] for chunk in chunks) == seconds * 1000
        assert " ".join(c["text"] for c in chunks if c["text"] != "[Instrumental]").split() == lyrics.split()
        assert chunks[0]["positive_styles"] == ["folk"]


@pytest.mark.parametrize(
    ("model", "seconds", "clips"),
    [
        ("fal-ai/wan/v2.7/text-to-video", 1, ["2"]),
        ("fal-ai/wan/v2.7/text-to-video", 60, ["15"] * 4),
        ("fal-ai/kling-video/v3/pro/text-to-video", 17, ["9"] * 2),
        ("fal-ai/veo3.1", 9, ["6s"] * 2),
    ],
)
def test_clips_are_trimmed_or_joined_to_length(adze, services, model, seconds, clips):
    adze.write("first.png", picture())
    tool = adze.pipe(*services.flags("video", "fal", model=model))
    data = tool.data("media_generate_video", prompt="waves", duration_seconds=seconds, image="first.png")
    assert [request.input["duration"] for request in services.queue] == clips and data["credits"] == 1
    assert probe(made(adze, data))[1:] == (pytest.approx(seconds, abs=0.25), ["audio", "video"])


def test_a_clip_that_is_too_short_and_has_no_sound_is_joined_too(adze, services):
    services.intercept = lambda seen: seen.path == "/cdn/result-0" and (200, clip(3, sound=False))
    data = adze.pipe(*services.flags("video", "fal")).data("media_generate_video", prompt="p", duration_seconds=16)
    assert probe(made(adze, data))[1:] == (pytest.approx(16, abs=0.25), ["audio", "video"])


def test_audio_sets_a_videos_length_drives_each_clip_and_is_its_sound(adze, services):
    adze.write("voice.flac", tone("flac", 16))
    services.intercept = lambda seen: seen.path.startswith("/cdn/result") and (200, clip(8, sound=False))
    data = adze.pipe(*services.flags("video", "fal")).data("media_generate_video", prompt="p", audio="voice.flac")
    assert [probe(services.file_at(request.input["audio_url"]))[1] for request in services.queue] == [8, 8]
    assert probe(made(adze, data))[1:] == (pytest.approx(16, abs=0.25), ["audio", "video"])
    assert not list(adze.home.rglob("soundtrack"))


def test_a_model_loads_the_tool_and_is_told_of_the_file(adze, model):
    model.script = [call("load_tools", names=["media_generate_audio"]), call("media_generate_audio", text="Welcome")]
    assert adze.ask(model, *AUDIO).code == 0
    assert model.requests[-1].results[-1] == "Saved media/welcome.wav."


def test_the_policy(adze):
    def decisions(name, **arguments):
        modes = ["normal", "plan", "orchestrate", "auto", "yolo"]
        checks = (adze.run("policy", "check", name, json.dumps(arguments), "--mode", mode, *AUDIO) for mode in modes)
        return [check.json["decision"] for check in checks]

    assert decisions("media_generate_audio", text="hi") == ["ask", "deny", "deny", "review", "allow"]
    assert decisions("media_job", id="x") == ["allow", "deny", "deny", "allow", "allow"]
    assert decisions("media_extract_text", path="a.png") == ["allow"] * 5


def test_the_terminal_turns_a_category_on_asks_for_its_key_and_shows_the_price(adze, tmux, model, services):
    del adze.env["ELEVENLABS_API_KEY"]
    settings = adze.settings(
        f'# mine\n[media]\ncredits = 9\n[media.sound]\ncost = 2\nbase_url = "{services.url("elevenlabs")}"\n'
    )
    tmux.open(*model.flags)
    tmux.enter("/media sound on")
    tmux.shows("Paste your key for elevenlabs")
    tmux.type(KEYS["ELEVENLABS_API_KEY"])
    tmux.press("Enter")
    tmux.shows("sound is on: elevenlabs")
    assert "# mine" in settings.read_text() and KEYS["ELEVENLABS_API_KEY"] not in tmux.text()

    services.done.clear()
    model.script = [call("media_generate_sound", prompt="a door")]
    tmux.enter("go")
    tmux.await_dialog("Cost: 2 credits. This project has spent 0 of its 9 credits.")
    tmux.press("y")
    tmux.shows("waiting for elevenlabs")
    services.done.set()
    tmux.shows("done")
    assert "media_generate_sound" in model.requests[0].text and (adze.work / "media/a-door.mp3").exists()

    tmux.enter("/media")
    tmux.shows("This project has spent 2 of its 9 credits.")
    tmux.enter("/media Sound OFF")
    tmux.shows("sound is off.")
    model.script = [call("media_generate_sound", prompt="a door")]
    tmux.enter("again")
    tmux.shows("media_generate_sound  unknown tool")
    assert "media_generate_sound" not in [tool["name"] for tool in adze.run("tools", "--json").json]


def test_an_elevenlabs_voice_that_is_gone_names_the_settings(adze, services):
    tool = adze.pipe(*services.flags("audio", "elevenlabs"), "-c", "media.audio.female_voice=retired")
    assert "media.audio.female_voice" in tool("media_generate_audio", text="Hello.")["text"]
    assert tool("media_generate_audio", text="Hello.", gender="male")["ok"]
