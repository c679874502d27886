"""Lays a Transformers Whisper checkpoint out as CTranslate2 wants it. CTranslate2's own converter needs torch."""

import re
from typing import Any

import numpy as np

from voicegw.providers.local.checkpoint import Checkpoint

_TIMESTAMP_STEP_S = 0.02


def build_whisper_spec(checkpoint: Checkpoint) -> Any:
    from ctranslate2.specs import WhisperSpec

    sizes = checkpoint.config
    if sizes.get("model_type") != "whisper":
        raise ValueError("it is not a Whisper model")
    spec = WhisperSpec(
        sizes["encoder_layers"],
        sizes["encoder_attention_heads"],
        sizes["decoder_layers"],
        sizes["decoder_attention_heads"],
    )
    _fill_encoder(spec.encoder, checkpoint)
    _fill_decoder(spec.decoder, checkpoint)

    tokens = checkpoint.vocabulary()
    if "<|notimestamps|>" not in tokens:
        raise ValueError("it has neither tokenizer.json nor vocab.json with added_tokens.json")
    # Older tokenizers leave the timestamps out.
    tokens += [f"<|{step * _TIMESTAMP_STEP_S:.2f}|>" for step in range(sizes["vocab_size"] - len(tokens))]
    spec.register_vocabulary(tokens)

    settings = sizes | checkpoint.read_json("generation_config.json")
    spec.config.lang_ids = [index for index, token in enumerate(tokens) if re.fullmatch(r"<\|[a-z]{2,3}\|>", token)]
    spec.config.suppress_ids = settings.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = settings.get("begin_suppress_tokens") or []
    spec.config.alignment_heads = settings.get("alignment_heads") or []
    return spec


def _fill_encoder(encoder: Any, checkpoint: Checkpoint) -> None:
    _fill_linear(encoder.conv1, checkpoint, "model.encoder.conv1")
    _fill_linear(encoder.conv2, checkpoint, "model.encoder.conv2")
    _fill_stack(encoder, checkpoint, "model.encoder")


def _fill_decoder(decoder: Any, checkpoint: Checkpoint) -> None:
    embeddings = "model.decoder.embed_tokens.weight"
    decoder.embeddings.weight = checkpoint[embeddings]
    decoder.projection.weight = checkpoint["proj_out.weight" if "proj_out.weight" in checkpoint else embeddings]
    _fill_stack(decoder, checkpoint, "model.decoder")
    for index, layer in enumerate(decoder.layer):
        attention = f"model.decoder.layers.{index}.encoder_attn"
        query, key_and_value, output = layer.attention.linear
        _fill_linear(query, checkpoint, f"{attention}.q_proj")
        _fill_linear(key_and_value, checkpoint, f"{attention}.k_proj", f"{attention}.v_proj")
        _fill_linear(output, checkpoint, f"{attention}.out_proj")
        _fill_norm(layer.attention.layer_norm, checkpoint, f"{attention}_layer_norm")


def _fill_stack(stack: Any, checkpoint: Checkpoint, prefix: str) -> None:
    """What the encoder and the decoder have in common."""
    stack.position_encodings.encodings = checkpoint[f"{prefix}.embed_positions.weight"]
    _fill_norm(stack.layer_norm, checkpoint, f"{prefix}.layer_norm")
    for index, layer in enumerate(stack.layer):
        name = f"{prefix}.layers.{index}"
        query_key_and_value, output = layer.self_attention.linear
        _fill_linear(query_key_and_value, checkpoint, *(f"{name}.self_attn.{part}_proj" for part in "qkv"))
        _fill_linear(output, checkpoint, f"{name}.self_attn.out_proj")
        _fill_norm(layer.self_attention.layer_norm, checkpoint, f"{name}.self_attn_layer_norm")
        _fill_linear(layer.ffn.linear_0, checkpoint, f"{name}.fc1")
        _fill_linear(layer.ffn.linear_1, checkpoint, f"{name}.fc2")
        _fill_norm(layer.ffn.layer_norm, checkpoint, f"{name}.final_layer_norm")


def _fill_linear(linear: Any, checkpoint: Checkpoint, *names: str) -> None:
    """Several names are fused into one matrix. Whisper's key projections have no bias."""
    weights = [checkpoint[f"{name}.weight"] for name in names]
    biases = [
        checkpoint[f"{name}.bias"] if f"{name}.bias" in checkpoint else np.zeros(len(weight), np.float32)
        for name, weight in zip(names, weights, strict=True)
    ]
    linear.weight, linear.bias = np.concatenate(weights), np.concatenate(biases)


def _fill_norm(norm: Any, checkpoint: Checkpoint, name: str) -> None:
    norm.gamma, norm.beta = checkpoint[f"{name}.weight"], checkpoint[f"{name}.bias"]
