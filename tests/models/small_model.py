"""SmolLM2-135M-Instruct behind `llama-server`.

The model is published as safetensors, so it is converted to GGUF once and kept in the user's cache folder.
"""

import json
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"


def converted():
    path = platformdirs.user_cache_path("supervisor-studio-tests", ensure_exists=True) / "smollm2-135m.gguf"
    if not path.exists():
        from huggingface_hub import hf_hub_download

        files = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
        *settings, weights = (Path(hf_hub_download(NAME, name)) for name in files)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:  # so that half a file is never kept
            draft = Path(folder) / path.name
            convert(*(json.loads(file.read_bytes()) for file in settings), weights.read_bytes(), draft)
            draft.replace(path)
    return path


def convert(config, tokenizer, tokenizer_config, weights, path):
    import gguf
    import numpy
    import safetensors

    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    out = gguf.GGUFWriter(path, "llama")
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_block_count(config["num_hidden_layers"])
    out.add_head_count(heads["q_proj"])
    out.add_head_count_kv(heads["k_proj"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])

    vocabulary, special = tokenizer["model"]["vocab"], {token["id"] for token in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(sorted(vocabulary, key=vocabulary.get))
    out.add_token_types([kinds.CONTROL if i in special else kinds.NORMAL for i in range(len(vocabulary))])
    out.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)
    out.add_chat_template(tokenizer_config["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in safetensors.deserialize(weights):
        assert tensor["dtype"] == "BF16"  # which is the upper half of a float32
        bits = numpy.frombuffer(tensor["data"], numpy.uint16).astype(numpy.uint32) << 16
        values = bits.view(numpy.float32).reshape(tensor["shape"])
        if count := heads.get(name.split(".")[-2]):
            # Rotary embedding pairs rows half a head apart here, and neighbouring rows in llama.cpp.
            values = values.reshape(count, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
        name = names.get_name(name, try_suffixes=[".weight"])
        if values.ndim == 1:
            out.add_tensor(name, values)
        else:
            eight_bits = gguf.GGMLQuantizationType.Q8_0
            out.add_tensor(name, gguf.quantize(values, eight_bits), raw_dtype=eight_bits)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


@contextmanager
def served(*options):
    """The base URL of a running server."""
    assert shutil.which("llama-server"), "llama-server is not on PATH. conda-forge's llama.cpp has it."
    command = ["llama-server", "--jinja", "-m", converted(), "-c", "4096", "-t", "1", *options]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    with tempfile.TemporaryFile("w+") as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
        try:
            for _ in range(600):
                with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5):
                    break
                if process.poll() is not None:
                    log.seek(0)
                    raise AssertionError(f"llama-server ended:\n{log.read()[-2000:]}")
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()
