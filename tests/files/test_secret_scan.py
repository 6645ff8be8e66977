import pytest

from skillgen.files.secret_scan import secrets_in

VALUE = "Zk3Jq9Lm2Np5Rt8Vw1Xy4Bc7Df0GZk3Jq9Lm2Np5"
TOKEN = f"ghp_{VALUE}"


def fingerprints(text):
    return [secret.fingerprint for secret in secrets_in(text.encode())]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (f"aws_secret_access_key = {VALUE}", "an AWS secret key"),
        (f"//npm.internal/:_authToken={VALUE}", "an npm token"),
        (f"//npm.internal/:_authToken=npm_{VALUE[:36]}", "an npm token"),
        (f'"GOCSPX-{VALUE[:28]}"', "a Google client secret"),
    ],
)
def test_a_secret_is_found_once_with_its_line(text, kind):
    [secret] = secrets_in(f"first\n{text}\n".encode())
    assert (secret.kind, secret.line) == (kind, 2)
    assert VALUE[:8] not in repr(secret)


def test_a_fingerprint_follows_the_value_and_not_its_place():
    first, again, other = fingerprints(f"{TOKEN}\n\nkey = '{TOKEN}'\n{TOKEN}x")
    assert first == again != other


def test_keys_that_start_alike_have_different_fingerprints_whatever_their_line_endings():
    key = f"-----BEGIN OPENSSH PRIVATE KEY-----\n{VALUE * 2}\n%s\n-----END OPENSSH PRIVATE KEY-----\n"
    assert fingerprints(key % "one") == fingerprints((key % "one").replace("\n", "\r\n"))
    assert fingerprints(key % "one") != fingerprints(key % "two")
