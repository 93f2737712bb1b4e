"""OpenAI's image and audio API, ElevenLabs, fal.ai and whisper.cpp on loopback, each under a path of its name.

Fields and their types follow the SDKs: openai 6.49, @elevenlabs/elevenlabs-js 2.77 and @fal-ai/client 1.10. A request
that they would not allow is refused in the service's own way, and kept in `complaints`.
"""

import base64
import functools
import io
import json
import re
import subprocess
import tempfile
import threading
import wave
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

KEYS = {"OPENAI_API_KEY": "sk-openai-0123456789", "FAL_KEY": "fal-id:0123456789", "ELEVENLABS_API_KEY": "xi-0123456789"}
MAGIC = {"png": b"\x89PNG", "jpg": b"\xff\xd8", "webp": b"RIFF", "wav": b"RIFF", "flac": b"fLaC", "ogg": b"OggS"}


@functools.cache
def sample(extension, *sources, options=""):
    """A small real file from ffmpeg's generators."""
    with tempfile.TemporaryDirectory() as folder:
        inputs = [word for source in sources for word in ("-f", "lavfi", "-i", source)]
        subprocess.run(["ffmpeg", "-v", "error", *inputs, *options.split(), f"{folder}/s.{extension}"], check=True)
        with open(f"{folder}/s.{extension}", "rb") as file:
            return file.read()


def picture(extension="png"):
    return sample(extension, "color=teal:s=32x32", options="-frames:v 1")


def tone(extension="mp3", seconds=1):
    return sample(extension, f"sine=d={seconds}:r=16000")


def clip(seconds, sound=True):
    return sample("mp4", f"testsrc=s=32x32:r=5:d={seconds}", *[f"sine=d={seconds}:r=8000"] * sound)


def pcm(frames, rate=8000, width=1, channels=1):
    with wave.open(buffer := io.BytesIO(), "wb") as file:
        file.setparams((channels, width, rate, 0, "NONE", ""))
        file.writeframes(frames)
    return buffer.getvalue()


def probe(content):
    """The format's name, the length in seconds, and the kinds of stream."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(content)
        file.flush()
        command = ["ffprobe", "-v", "error", "-show_format", "-show_streams", "-of", "json", file.name]
        report = json.loads(subprocess.check_output(command))
    kinds = sorted(stream["codec_type"] for stream in report["streams"])
    return report["format"]["format_name"], float(report["format"].get("duration", 0)), kinds


@dataclass
class Upload:
    name: str
    type: str
    content: bytes = field(repr=False)

    def check(self, *extensions):
        extension = self.name.rpartition(".")[2]
        assert extension in extensions and self.content.startswith(MAGIC.get(extension, b"")), f"bad file {self}"


@dataclass
class Seen:
    method: str
    path: str
    query: str
    headers: dict
    data: bytes = field(repr=False)

    @functools.cached_property
    def body(self):
        """JSON, or a form's fields: text, an Upload, or a list of them for a name that ends in []."""
        kind, _, boundary = self.headers.get("content-type", "").partition("; boundary=")
        if kind == "application/json":
            return json.loads(self.data)
        assert kind == "multipart/form-data", f"a body of type {kind!r}"
        fields = {}
        for part in (b"\r\n" + self.data).split(b"\r\n--" + boundary.encode())[1:-1]:
            head, _, content = part.partition(b"\r\n\r\n")
            name, file = re.search(r' name="(.*?)"(?:; filename="(.*?)")?', head.decode()).groups()
            value = Upload(file, re.search(r"Type: (\S+)", head.decode())[1], content) if file else content.decode()
            assert name.endswith("[]") or name not in fields, f"{name} twice"
            fields[name] = [*fields.get(name, []), value] if name.endswith("[]") else value
        return fields


def conform(body, **shape):
    """Each rule is a type, a set, or a function. A name that ends in _ is optional."""
    rules = {name.removesuffix("_"): rule for name, rule in shape.items()}
    assert set(body) <= set(rules), f"unknown fields {set(body) - set(rules)}"
    assert {name for name in shape if not name.endswith("_")} <= set(body), f"missing fields in {list(body)}"
    for name, value in body.items():
        rule = rules[name]
        fits = (
            type(value) is rule if isinstance(rule, type) else value in rule if isinstance(rule, set) else rule(value)
        )
        assert fits, f"{name} cannot be {str(value)[:80]}"
    return True


def text(most):
    return lambda value: isinstance(value, str) and 0 < len(value) <= most


def within(least, most, kinds=(int, float)):
    return lambda value: type(value) in kinds and least <= value <= most


def digits(least, most):
    return {str(number) for number in range(least, most + 1)}


def image_size(value):
    width, height = sides = [int(side) for side in value.split("x")]
    fits = width % 16 == height % 16 == 0 and max(sides) <= min(3840, 3 * min(sides))
    return fits and 655_360 <= width * height <= 8_294_400


def song_chunk(chunk):
    def lyrics(words):
        return len(words.split("\n")) <= 30 and all(len(line) <= 200 for line in words.split("\n"))

    length = within(3000, 120_000, [int])
    return conform(chunk, text=lyrics, duration_ms=length, positive_styles=list, negative_styles_=list)


@dataclass
class Queued:
    model: str
    input: dict
    cancelled: bool = False


class MediaServer:
    def __init__(self):
        self.seen, self.complaints, self.queue, self.stored = [], [], [], {}
        self.done = threading.Event()  # while it is clear, no work finishes
        self.done.set()
        self.intercept = lambda seen: None  # may give (status, body[, headers]) in the service's place
        self.lock = threading.Lock()
        self.http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.http.media = self
        self.http.handle_error = lambda *_: None  # clients hang up on purpose
        self.origin = f"http://127.0.0.1:{self.http.server_port}"

    def __enter__(self):
        threading.Thread(target=self.http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.done.set()
        self.http.shutdown()
        self.http.server_close()

    def url(self, provider):
        return f"{self.origin}/{provider}" + "/v1" * (provider == "openai")

    def flags(self, category, provider, **more):
        settings = {"enabled": "true", "provider": provider, "base_url": self.url(provider)} | more
        return [word for key, value in settings.items() for word in ("-c", f"media.{category}.{key}={value}")]

    def posts(self):
        return [seen for seen in self.seen if seen.method == "POST" and "/storage/" not in seen.path]

    def respond(self, seen):
        self.seen.append(seen)
        if answer := self.intercept(seen):
            return answer
        _, service, path = seen.path.split("/", 2)
        try:
            return getattr(self, service)(path, seen)
        except (AssertionError, AttributeError, KeyError, ValueError) as error:
            self.complaints.append(f"{seen.method} {seen.path}: {error!r}")
            if service == "openai":
                return 400, {"error": {"message": str(error), "type": "invalid_request_error"}}
            return 422, {"detail": [{"loc": ["body"], "msg": str(error), "type": "value_error"}]}

    def openai(self, path, seen):
        if seen.headers.get("authorization") != "Bearer " + KEYS["OPENAI_API_KEY"]:
            message = "Incorrect API key provided: " + seen.headers["authorization"]
            return 401, {"error": {"message": message, "code": "invalid_api_key"}}
        body = dict(seen.body)
        self.done.wait()
        if path == "v1/audio/speech":
            voices = {"alloy", "ash", "ballad", "coral", "echo", "sage", "shimmer", "verse", "marin", "cedar"}
            conform(body, model=str, input=text(4096), voice=voices, instructions_=str, response_format_={"mp3"})
            return 200, tone()
        if path == "v1/audio/transcriptions":
            if len(seen.data) > 25 << 20:
                return 413, {"error": {"message": "Maximum content size limit (26214400) exceeded"}}
            conform(body, file=Upload, model=str, prompt_=str, response_format_={"json"})
            body["file"].check("flac", "mp3", "mp4", "m4a", "ogg", "wav", "webm")
            return 200, {"text": f"words {len(self.seen)}"}
        assert path in ("v1/images/generations", "v1/images/edits")
        if path == "v1/images/edits":
            images = body.pop("image[]", None) or [body.pop("image")]
            assert len(images) <= 16 and all(image.type.startswith("image/") for image in images)
            for image in images:
                image.check("png", "jpg", "webp")
        conform(body, model=str, prompt=text(32_000), size_=image_size, output_format_={"png", "jpeg", "webp"})
        content = picture(body.get("output_format", "png").replace("jpeg", "jpg"))
        return 200, {"created": 1, "data": [{"b64_json": base64.b64encode(content).decode()}]}

    def whisper(self, path, seen):
        assert path == "inference" and "authorization" not in seen.headers
        conform(seen.body, file=Upload, language={"auto"}, prompt_=str, response_format_={"json"})
        seen.body["file"].check("wav", "mp3", "flac")
        return 200, {"text": f" words {len(self.seen)}\n"}

    def elevenlabs(self, path, seen):
        if seen.headers.get("xi-api-key") != KEYS["ELEVENLABS_API_KEY"]:
            return 401, {"detail": {"status": "invalid_api_key", "message": "Invalid API key"}}
        if path == "v1/voices":
            rows = [("clone", "cloned", "female"), ("him", "generated", "male"), ("her", "generated", "female")]
            return 200, {"voices": [{"voice_id": a, "category": b, "labels": {"gender": c}} for a, b, c in rows]}
        if path.startswith("v1/text-to-speech/") and path.split("/")[-1] not in ("him", "her", "echo"):
            return 404, {"detail": {"status": "voice_not_found", "message": "A voice with that id was not found."}}
        assert seen.query == "output_format=mp3_44100_128"
        body, music_models = seen.body, {"music_v2", "music_v2_5"}
        if path == "v1/music" and "composition_plan" in body:
            conform(body, model_id=music_models, composition_plan=dict)
            conform(body["composition_plan"], chunks=lambda chunks: chunks and all(map(song_chunk, chunks)))
        elif path == "v1/music":
            conform(body, model_id=music_models, prompt=str, music_length_ms_=within(3000, 600_000, [int]))
        elif path == "v1/sound-generation":
            models = {"eleven_text_to_sound_v2", "eleven_text_to_sound_v3"}
            conform(body, text=str, model_id_=models, duration_seconds_=within(0.5, 30))
        else:
            assert re.fullmatch(r"v1/text-to-speech/\w+", path)
            conform(body, text=text(10_000), model_id=str, language_code_=text(2))
            assert not ("language_code" in body and body["model_id"] == "eleven_multilingual_v2")
        self.done.wait()
        return 200, tone()

    def fal_shape(self, model):
        def uploaded(*kinds):
            return lambda url: self.stored[url.removeprefix(self.origin + "/cdn/")].type.startswith(kinds)

        def voice(url):
            return uploaded("audio/wav", "audio/mpeg")(url) and 3 <= probe(self.file_at(url))[1] <= 30

        image = uploaded("image/")
        images = {"image_urls": lambda urls: urls and all(map(image, urls))}
        ratios = {"21:9", "16:9", "3:2", "4:3", "5:4", "1:1", "4:5", "3:4", "2:3", "9:16"}
        banana = {"prompt": str, "aspect_ratio_": ratios, "output_format_": {"jpeg", "png", "webp"}}
        flux = {"prompt": str, "image_size_": lambda size: conform(size, width=int, height=int)}
        wan = {"prompt": text(5000), "duration_": digits(2, 15), "audio_url_": voice}
        kling = {"prompt": str, "duration_": digits(3, 15)}
        veo = {"prompt": str, "duration_": {"4s", "6s", "8s"}}
        return {
            "fal-ai/nano-banana-2": banana,
            "fal-ai/nano-banana-2/edit": banana | images,
            "fal-ai/flux-2-pro": flux | {"output_format_": {"jpeg", "png"}},
            "fal-ai/fashn/tryon/v1.6": {
                "model_image": image,
                "garment_image": image,
                "output_format_": {"jpeg", "png"},
            },
            "fal-ai/kling/v1-5/kolors-virtual-try-on": {"human_image_url": image, "garment_image_url": image},
            "fal-ai/wan/v2.7/text-to-video": wan,
            "fal-ai/wan/v2.7/image-to-video": wan | {"image_url": image},
            "fal-ai/kling-video/v3/pro/text-to-video": kling,
            "fal-ai/kling-video/v3/pro/image-to-video": kling | {"start_image_url": image},
            "fal-ai/veo3.1": veo,
            "fal-ai/veo3.1/image-to-video": veo | {"image_url": image},
        }[model]

    def fal(self, path, seen):
        if seen.headers.get("authorization") != "Key " + KEYS["FAL_KEY"]:
            return 401, {"detail": "Invalid key"}
        if path == "storage/upload/initiate":
            assert seen.query == "storage_type=fal-cdn-v3" and conform(seen.body, content_type=str, file_name=str)
            url = f"{self.origin}/cdn/upload-{id(seen)}"
            return 200, {"upload_url": url, "file_url": url}
        if seen.method == "POST":
            conform(seen.body, **self.fal_shape(path))
            with self.lock:
                self.queue.append(Queued(path, seen.body))
                url = f"{self.origin}/fal/{'/'.join(path.split('/')[:2])}/requests/{len(self.queue) - 1}"
            return 200, {
                "request_id": "r",
                "status_url": url + "/status",
                "response_url": url,
                "cancel_url": url + "/cancel",
            }
        number, action = re.fullmatch(r"[^/]+/[^/]+/requests/(\d+)/?(\w*)", path).groups()
        request = self.queue[int(number)]
        assert seen.method == ("PUT" if action == "cancel" else "GET")
        if action == "cancel":
            request.cancelled = True
            return 202, {"status": "CANCELLATION_REQUESTED"}
        if action == "status":
            return (
                (200, {"status": "COMPLETED"})
                if self.done.is_set()
                else (202, {"status": "IN_QUEUE", "queue_position": 2})
            )
        assert self.done.is_set(), "the request is still in progress"
        file = {"url": f"{self.origin}/cdn/result-{number}"}
        if "duration" in request.input:
            return 200, {"video": file}
        return 200, {"image": file} if "kolors" in request.model else {"images": [file]}

    def file_at(self, url):
        return self.stored[url.rpartition("/")[2]].content

    def cdn(self, path, seen):
        assert "authorization" not in seen.headers, "the key went to the CDN"
        if seen.method == "PUT":
            self.stored[path] = Upload(path, seen.headers["content-type"], seen.data)
            return 200, b""
        wanted = self.queue[int(path.removeprefix("result-"))].input
        if "duration" in wanted:
            return 200, clip(int(wanted["duration"].removesuffix("s")))
        return 200, picture("png" if wanted.get("output_format") == "png" else "jpg")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        size = int(self.headers.get("Content-Length", 0))
        data, url = self.rfile.read(size), urlsplit(self.path)
        if len(data) < size:  # the client was killed while it sent this
            self.close_connection = True
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        status, body, *more = self.server.media.respond(Seen(self.command, url.path, url.query, headers, data))
        kind = "application/octet-stream" if isinstance(body, bytes) else "application/json"
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content-Type": kind, "Content-Length": len(body)} | dict(*more)).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
        self.close_connection = "Content-Length" in dict(*more)  # a body that is cut off

    do_GET = do_PUT = do_POST
