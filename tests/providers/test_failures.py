import pytest
from hypothesis import given
from hypothesis import strategies as st

from voicegw.errors import ProviderError, RequestTooLargeError
from voicegw.providers.failures import NoAccessError, RateLimitedError, refusal, seconds_in


@pytest.mark.parametrize(
    ("text", "seconds"), [("7", 7), ("1.57s", 1.57), ("250ms", 0.25), ("2h3m4s", 7384), ("", None), ("soon", None)]
)
def test_durations(text, seconds):
    assert seconds_in(text) == seconds


@pytest.mark.parametrize(
    ("status", "error", "kind", "fields"),
    [
        (413, {"message": "Request too large (ITPM): Limit 7000"}, RequestTooLargeError, {"limit_tokens": 7000}),
        (413, {"code": "request_too_large"}, RequestTooLargeError, {"limit_tokens": None}),
        (400, {"message": "exceeds the context size", "n_ctx": 2048}, RequestTooLargeError, {"limit_tokens": 2048}),
        (400, {"message": "maximum context length is 8192 tokens"}, RequestTooLargeError, {"limit_tokens": 8192}),
        (429, {"message": "Please try again in 1m4.5s. Need more?"}, RateLimitedError, {"retry_after_s": 64.5}),
        (429, {"code": "insufficient_quota"}, NoAccessError, {"retryable": False}),
        (400, {"code": "model_decommissioned"}, NoAccessError, {"retryable": False}),
        (None, {"code": 429}, RateLimitedError, {"retry_after_s": None}),
        (500, "plain words", ProviderError, {"retryable": True}),
    ],
)
def test_a_refusal_gets_the_type_that_its_remedy_needs(status, error, kind, fields):
    made = refusal("m", status, {"error": error}, {"retry-after": "Wed, 21 Oct 2026 07:28:00 GMT"})
    assert type(made) is kind and {name: getattr(made, name) for name in fields} == fields


def test_a_bad_request_names_the_field_at_fault():
    error = refusal("m", 400, {"error": {"message": "'messages.1' : property 'timestamp' is unsupported"}}, {})
    assert "timestamp" in str(error) and not error.retryable


_values = st.none() | st.integers() | st.text() | st.lists(st.text())
_errors = st.dictionaries(st.sampled_from(["message", "code", "type", "status_code", "n_ctx"]), _values) | _values


@given(st.none() | st.integers(300, 599), _errors, st.text())
def test_any_body_becomes_an_error_about_the_model(status, error, retry_after):
    assert "the-model" in str(refusal("the-model", status, {"error": error}, {"retry-after": retry_after}))
