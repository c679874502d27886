"""Lays a Transformers Llama checkpoint out as CTranslate2 wants it. CTranslate2's own converter needs torch."""

from typing import Any

import numpy as np

from voicegw.providers.local.checkpoint import Checkpoint


def build_llama_spec(checkpoint: Checkpoint) -> Any:
    from ctranslate2.specs import Activation, TransformerDecoderModelSpec

    sizes, tokens = checkpoint.config, checkpoint.vocabulary()
    if sizes.get("model_type") != "llama" or sizes.get("rope_scaling") or "<|im_start|>" not in tokens:
        raise ValueError("it is not a model like SmolLM2: a plain Llama that chats in ChatML")
    spec = TransformerDecoderModelSpec.from_config(
        sizes["num_hidden_layers"],
        sizes["num_attention_heads"],
        num_heads_kv=sizes["num_key_value_heads"],
        activation=Activation.SWISH,
        pre_norm=True,
        ffn_glu=True,
        rms_norm=True,
        rotary_dim=0,  # the whole head
        rotary_interleave=False,
        rotary_base=sizes["rope_theta"],
    )
    decoder, embeddings = spec.decoder, "model.embed_tokens.weight"
    decoder.scale_embeddings = False
    decoder.embeddings.weight = checkpoint[embeddings]
    decoder.projection.weight = checkpoint["lm_head.weight" if "lm_head.weight" in checkpoint else embeddings]
    decoder.layer_norm.gamma = checkpoint["model.norm.weight"]
    for index, layer in enumerate(decoder.layer):
        _fill_layer(layer, checkpoint, f"model.layers.{index}")

    spec.register_vocabulary(tokens)
    spec.config.bos_token = spec.config.unk_token = tokens[sizes["bos_token_id"]]
    spec.config.eos_token = "<|im_end|>"
    spec.config.layer_norm_epsilon = sizes["rms_norm_eps"]
    return spec


def _fill_layer(layer: Any, checkpoint: Checkpoint, prefix: str) -> None:
    def weight(name: str) -> Any:
        return checkpoint[f"{prefix}.{name}.weight"]

    query_key_and_value, output = layer.self_attention.linear
    query_key_and_value.weight = np.concatenate([weight(f"self_attn.{part}_proj") for part in "qkv"])
    output.weight = weight("self_attn.o_proj")
    layer.self_attention.layer_norm.gamma = weight("input_layernorm")
    layer.ffn.layer_norm.gamma = weight("post_attention_layernorm")
    layer.ffn.linear_0.weight = weight("mlp.gate_proj")
    layer.ffn.linear_0_noact.weight = weight("mlp.up_proj")
    layer.ffn.linear_1.weight = weight("mlp.down_proj")
