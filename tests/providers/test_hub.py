import asyncio
import json
import os
import pickle
import sys
import threading
import types
import zipfile
from collections import OrderedDict
from contextlib import contextmanager
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
from structlog.testing import capture_logs

from voicegw.errors import NotDownloadedError, ProviderError
from voicegw.providers.local import hub
from voicegw.providers.local.checkpoint import Checkpoint
from voicegw.providers.local.whisper import Whisper
from voicegw.providers.local.whisper_spec import build_whisper_spec

WIDTH, VOCABULARY_SIZE = 8, 51_865
SPECIAL = ["endoftext", "startoftranscript", "en", "ml", "transcribe", "nospeech", "notimestamps"]


def small_whisper():
    """Random weights in Whisper's layout."""
    shapes = {"encoder.conv1": (WIDTH, 80, 3), "encoder.conv2": (WIDTH, WIDTH, 3)}
    for stack, attentions in (("encoder", ["self_attn"]), ("decoder", ["self_attn", "encoder_attn"])):
        layer = f"{stack}.layers.0"
        shapes |= {
            f"{layer}.{kind}.{part}_proj": (WIDTH, WIDTH) for kind in attentions for part in ("q", "k", "v", "out")
        }
        shapes |= {f"{layer}.{kind}_layer_norm": (WIDTH,) for kind in (*attentions, "final")}
        shapes |= {f"{layer}.fc1": (WIDTH, WIDTH), f"{layer}.fc2": (WIDTH, WIDTH), f"{stack}.layer_norm": (WIDTH,)}
    shapes = {f"{name}.weight": shape for name, shape in shapes.items()} | {
        f"{name}.bias": shape[:1] for name, shape in shapes.items() if "k_proj" not in name
    }
    tables = {"encoder.embed_positions": 1500, "decoder.embed_positions": 448, "decoder.embed_tokens": VOCABULARY_SIZE}
    shapes |= {f"{name}.weight": (rows, WIDTH) for name, rows in tables.items()}
    random = np.random.default_rng(0)
    # Sixteenths are exact in every float type.
    return {
        f"model.{name}": (random.integers(-16, 16, shape) / 16).astype(np.float32) for name, shape in shapes.items()
    }


TENSORS = small_whisper()


def write_safetensors(path, tensors, dtype="F32"):
    header, body = {"__metadata__": {"format": "pt"}}, b""
    for name, tensor in tensors.items():
        raw = {"F32": tensor, "F16": tensor.astype("<f2"), "BF16": (tensor.view("<u4") >> 16).astype("<u2")}[dtype]
        header[name] = {"dtype": dtype, "shape": tensor.shape, "data_offsets": [len(body), len(body) + raw.nbytes]}
        body += raw.tobytes()
    text = json.dumps(header).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text + body)


def write_pickle(path, tensors, monkeypatch):
    """The zip that `torch.save` writes."""
    storage_type = type("FloatStorage", (), {"__module__": "torch"})
    rebuild = type("_rebuild_tensor_v2", (), {"__module__": "torch._utils"})
    monkeypatch.setitem(sys.modules, "torch", types.SimpleNamespace(FloatStorage=storage_type))
    monkeypatch.setitem(sys.modules, "torch._utils", types.SimpleNamespace(_rebuild_tensor_v2=rebuild))

    class Pickler(pickle.Pickler):
        def reducer_override(self, tensor):
            if not isinstance(tensor, np.ndarray):
                return NotImplemented
            strides = tuple(stride // 4 for stride in tensor.strides)
            return rebuild, (memoryview(tensor), 0, tensor.shape, strides, False, OrderedDict())

        def persistent_id(self, storage):
            if not isinstance(storage, memoryview):
                return None
            storages.append(storage.tobytes())
            return "storage", storage_type, str(len(storages) - 1), "cpu", storage.nbytes // 4

    storages = []
    with zipfile.ZipFile(path, "w") as archive:
        with archive.open("archive/data.pkl", "w") as file:
            Pickler(file, 2).dump(OrderedDict(tensors))
        for key, raw in enumerate(storages):
            archive.writestr(f"archive/data/{key}", raw)


@contextmanager
def no_downloads():
    before = hub.may_download.set(False)
    yield
    hub.may_download.reset(before)


def shards():
    names = list(TENSORS)
    return [(f"0000{n + 1}-of-00002", {name: TENSORS[name] for name in names[n::2]}) for n in range(2)]


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CACHE_DIRECTORY", str(tmp_path / "cache"))


@pytest.fixture
def source(tmp_path):
    """A fine-tune's folder with no weights yet and, as is common, no tokenizer.json."""
    folder, words = tmp_path / "tuned", 50_257
    folder.mkdir()
    sizes = {f"{stack}_{size}": 1 for stack in ("encoder", "decoder") for size in ("layers", "attention_heads")}
    files = {
        "config.json": sizes | {"model_type": "whisper", "vocab_size": VOCABULARY_SIZE},
        "vocab.json": {f"w{n}": n for n in range(words - 1)} | {"": words - 1},
        "added_tokens.json": {f"<|{name}|>": words + n for n, name in enumerate(SPECIAL)},
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    return folder


@pytest.fixture
def remote(source, monkeypatch):
    """Serves `source` in place of the hub. Yields the names of the files fetched."""
    fetched = []

    def fetch(_name, file, local_dir, tqdm_class):
        fetched.append(file)
        with tqdm_class(total=100_000_000) as progress:
            for _ in range(40):
                progress.update(2_500_000)
        local_dir.mkdir(parents=True, exist_ok=True)
        (local_dir / file).write_bytes((source / file).read_bytes())

    write_safetensors(source / "model.safetensors", TENSORS)
    monkeypatch.setattr(huggingface_hub, "list_repo_files", lambda _: os.listdir(source))  # noqa: PTH208
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", fetch)
    return fetched


@pytest.mark.parametrize("form", ["F32", "F16", "BF16", "pickle"])
def test_sharded_weights_read_back_exactly(source, monkeypatch, form):
    for part, tensors in shards():
        if form == "pickle":
            write_pickle(source / f"pytorch_model-{part}.bin", tensors, monkeypatch)
        else:
            write_safetensors(source / f"model-{part}.safetensors", tensors, form)
    checkpoint = Checkpoint(source)
    assert all(np.array_equal(checkpoint[name], tensor) for name, tensor in TENSORS.items())


def test_a_pickle_that_names_anything_but_tensors_is_refused(source):
    with zipfile.ZipFile(source / "pytorch_model.bin", "w") as archive:
        archive.writestr("archive/data.pkl", pickle.dumps({"weight": Path("elsewhere")}))
    with pytest.raises(ProviderError, match="not a tensor"):
        hub.model_folder(str(source), build_whisper_spec)


def test_a_folder_converts_to_a_model_that_runs_and_may_write_444_tokens(source):
    write_safetensors(source / "model.safetensors", TENSORS)
    model = Whisper(hub.model_folder(str(source), build_whisper_spec), "cpu", 1)
    heard = model.encode(np.zeros(160, np.float32), 1)
    assert model.language_chances(heard).keys() == {"en", "ml"}
    draft = model.write(heard, "ml")
    assert draft.hit_token_cap and draft.text.count("w") == 444


def test_a_folder_is_converted_again_only_when_it_changes(source):
    write_safetensors(source / "model.safetensors", TENSORS)
    first = hub.model_folder(str(source), build_whisper_spec)
    assert hub.model_folder(str(source), None) == first == hub.model_folder(str(first), None)
    write_safetensors(source / "model.safetensors", TENSORS, "F16")
    assert hub.model_folder(str(source), build_whisper_spec) != first


def test_a_missing_shard_is_named(source):
    write_safetensors(source / "model-00001-of-00002.safetensors", shards()[0][1])
    with pytest.raises(ProviderError, match=r"it lacks 'model\."):
        hub.model_folder(str(source), build_whisper_spec)


async def test_a_model_is_downloaded_once_with_progress(remote, source):
    (source / "pytorch_model.bin").write_text("the same weights again")
    with no_downloads(), pytest.raises(NotDownloadedError):
        await hub.fetch_model("someone/tuned", build_whisper_spec)
    with capture_logs() as lines:
        folders = await asyncio.gather(*(hub.fetch_model("someone/tuned", build_whisper_spec) for _ in range(2)))
    with no_downloads():
        assert folders == [await hub.fetch_model("someone/tuned", None)] * 2
    assert remote == ["config.json", "vocab.json", "added_tokens.json", "model.safetensors"]
    assert {line.get("percent") for line in lines} >= set(range(0, 101, 10))
    assert not list(hub.cache_folder().rglob("*.safetensors"))


def test_a_repository_in_ctranslate2_form_is_used_as_it_is(remote, source):
    (source / "model.bin").write_text("ready")
    assert (hub.model_folder("someone/ready", None) / "model.bin").read_text() == "ready"
    assert "model.safetensors" not in remote


def test_an_interrupted_install_leaves_no_model_and_the_next_finishes(remote):
    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        hub.model_folder("someone/tuned", interrupt)
    with no_downloads(), pytest.raises(NotDownloadedError):
        hub.model_folder("someone/tuned", build_whisper_spec)
    assert (hub.model_folder("someone/tuned", build_whisper_spec) / "model.bin").exists()


async def test_a_cancelled_fetch_does_not_wait_for_its_download(monkeypatch):
    started, release = threading.Event(), threading.Event()
    monkeypatch.setattr(hub, "model_folder", lambda *_, **__: (started.set(), release.wait()))
    fetching = asyncio.create_task(hub.fetch_model("someone/slow", None))
    await asyncio.to_thread(started.wait)
    fetching.cancel()
    await asyncio.wait([fetching])
    assert fetching.cancelled() and all(
        thread.daemon for thread in threading.enumerate() if thread.name == "fetch-model"
    )
    release.set()


async def test_plain_files_are_fetched_unconverted(remote):
    folder = await hub.fetch_files("someone/plain", ["vocab.json"], ["absent.onnx", "config.json", "added_tokens.json"])
    assert {path.name for path in folder.iterdir()} == {"vocab.json", "config.json"}
    with pytest.raises(ProviderError, match=r"has none of absent\.onnx"):
        await hub.fetch_files("someone/other", [], ["absent.onnx"])


def test_a_failed_download_says_what_to_check(monkeypatch):
    def refuse(_):
        raise ConnectionError(101, "Network is unreachable")

    monkeypatch.setattr(huggingface_hub, "list_repo_files", refuse)
    with pytest.raises(ProviderError, match=r"cannot download someone/tuned \(Network is unreachable\)\. Check"):
        hub.model_folder("someone/tuned", build_whisper_spec)
