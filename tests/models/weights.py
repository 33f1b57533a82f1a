"""Two open models as GGUF files. They are published as safetensors, so each is converted once and cached."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

import platformdirs

CACHE = platformdirs.user_cache_path("supervisor-studio-tests")


@dataclass(frozen=True)
class Recipe:
    repository: str
    architecture: str
    pre_tokenizer: str
    precision: str
    files: tuple[str, ...]  # besides the configuration and the tokenizer


SMOLLM2 = Recipe("HuggingFaceTB/SmolLM2-135M-Instruct", "llama", "smollm", "Q8_0", ("model.safetensors",))
SMOLLM3 = Recipe(
    "HuggingFaceTB/SmolLM3-3B",
    "smollm3",
    "smaug-bpe",
    "Q4_0",
    ("chat_template.jinja", "model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"),
)


def converted(recipe):
    path = CACHE / f"{Path(recipe.repository).name}-{recipe.precision}.gguf"
    if not path.exists():
        from huggingface_hub import hf_hub_download

        for name in ("config.json", "tokenizer.json", "tokenizer_config.json", *recipe.files):
            source = Path(hf_hub_download(recipe.repository, name)).parent
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:  # so that half a file is never kept
            draft = Path(folder) / path.name
            convert(recipe, source, draft)
            draft.replace(path)
    return path


def convert(recipe, source, path):
    import gguf

    config = json.loads((source / "config.json").read_bytes())
    out = gguf.GGUFWriter(path, recipe.architecture)
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_block_count(config["num_hidden_layers"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    add_tokenizer(out, recipe, source, config)
    add_tensors(out, recipe, source, config)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


def add_tokenizer(out, recipe, source, config):
    from gguf import TokenType

    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    tokens = {number: (text, TokenType.NORMAL) for text, number in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = TokenType.CONTROL if added["special"] else TokenType.USER_DEFINED
        tokens[added["id"]] = added["content"], kind
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre(recipe.pre_tokenizer)
    out.add_token_list([tokens[number][0] for number in range(len(tokens))])
    out.add_token_types([tokens[number][1] for number in range(len(tokens))])
    out.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)
    template = json.loads((source / "tokenizer_config.json").read_bytes()).get("chat_template")
    out.add_chat_template(template or (source / "chat_template.jinja").read_text(encoding="utf-8"))


def add_tensors(out, recipe, source, config):
    import gguf
    import numpy
    import safetensors

    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for file in sorted(source.glob("*.safetensors")):
        for name, tensor in safetensors.deserialize(file.read_bytes()):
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
                # The embedding is the output layer too, and suffers most from rounding.
                kind = gguf.GGMLQuantizationType["Q8_0" if "embd" in name else recipe.precision]
                out.add_tensor(name, gguf.quantize(values, kind), raw_dtype=kind)
