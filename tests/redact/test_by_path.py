"""A few lines of a file are masked as the whole file would be, and in the light of its path."""

import base64
import json

import pytest

from backstory._redact import Redactor
from backstory._render import Sealer
from support.claude import ClaudeLog
from support.command import json_of, output_of
from support.repository import Repo
from support.secrets import expand, github_token, private_key

VALUE, OTHER = expand("{a22}7q"), expand("{a22}7q", 1)
ENCODED = base64.b64encode(b"plum tree 41").decode()
KEY_LINE = private_key().split("\n")[3]
HIDDEN = [
    (".env", f"STRIPE={VALUE}", VALUE),
    ("deploy/.env.production", f'export MAILER="{VALUE}" # rotated', VALUE),
    (r"C:\shop\.npmrc", f"//registry.example.com/:_x={VALUE}", VALUE),
    (".env", f"GH={github_token()}", github_token()[4:]),
    (".pgpass", "db:543:shop:admin:letmein", "letmein"),
    (".netrc", "  password letmein", "letmein"),
    ("certs/server.key", KEY_LINE, KEY_LINE),
    ("/run/secrets/db", VALUE, VALUE),
    ("k8s/app.yaml", f"  mailer: {ENCODED}", ENCODED),
    ("k8s/app.yaml", "stringData:\n  mailer: letmein", "letmein"),
    ("k8s/db-secret.yml", "data:\n  mailer: letmein", "letmein"),
]
READABLE = [
    (
        ".env",
        "NODE_ENV=production\nPORT=3000\nHOST=db-7f9c8b6d5.eu-west-1.example.com\nURL=https://a.example/x8Kq2mZp9",
    ),
    (".env.example", f"STRIPE={VALUE}"),
    ("settings.py", f"BUILD={VALUE}"),
    ("id_rsa.pub", KEY_LINE),
    ("ca.pem", f"-----BEGIN CERTIFICATE-----\n{KEY_LINE}\n-----END CERTIFICATE-----"),
    ("k8s/app.yaml", f"kind: ConfigMap\ndata:\n  logo: {ENCODED}"),
    ("k8s/app.yaml", f"metadata:\n  uid: {VALUE}"),
    ("k8s/app.yaml", f"  name: checkout\n  replicas: 1000\n  policy: IfNotPresent\n  commit: {expand('{h40}')}"),
    ("k8s/db-secret.yaml", "metadata:\n  name: shop-db\n  namespace: default\ntype: Opaque"),
]


def marked(mark, text):
    return "\n".join(mark + line for line in text.split("\n"))


@pytest.mark.parametrize(("path", "text", "value"), HIDDEN)
@pytest.mark.parametrize("mark", ["", "+", "-", " ", "    12→"])
def test_the_path_gives_a_value_away(path, text, value, mark):
    text = marked(mark, text)
    assert Sealer().for_sessions().mask_file(path, text) == text.replace(value, "x" * len(value))


@pytest.mark.parametrize(("path", "text"), READABLE)
def test_other_lines_stay(path, text):
    assert Sealer().for_sessions().mask_file(path, text) == text


@pytest.mark.parametrize("header", ["--- a/{0}\n+++ b/{0}", "*** Update File: {0}"])
@pytest.mark.parametrize("wrap", [str, json.dumps])
def test_a_diff_in_any_text_is_masked_by_the_paths_in_its_headers(header, wrap):
    def diff(value):
        hunks = {".env": f"+A={value}", "s.yaml": f"@@ -8 +8 @@ stringData:\n+  a: {value}", "a.py": f"+A={OTHER}"}
        return wrap("\n".join(f"{header.format(path)}\n{hunk}" for path, hunk in hunks.items()))

    assert Redactor().mask(diff(VALUE)) == diff("x" * len(VALUE))


def everything_shown(log, tmp_path):
    output_of("show", log.id, "-o", tmp_path / "out.html")
    shown = [json.dumps(json_of("show", log.id, "--prompt", "-1")), output_of("show", log.id, "--prompt", "-1")]
    return "\n".join([*shown, (tmp_path / "out.html").read_text()])


@pytest.mark.parametrize("failed", [False, True])
def test_an_edits_input_output_and_diff_are_masked_by_its_path(home, tmp_path, failed):
    log = ClaudeLog(home)
    log.prompt("rotate")
    log.edit(".env", f"MAILER={OTHER}", f"MAILER={VALUE}", failed=failed)
    log.run("tail -n 1 ~/.pgpass", "db:543:shop:admin:letmein")
    shown = everything_shown(log, tmp_path)
    assert "MAILER=" + "x" * len(VALUE) in shown
    assert not [value for value in (VALUE, OTHER, "letmein") if value in shown]


def test_a_command_gives_away_the_one_word_that_it_prints(home, tmp_path):
    log = ClaudeLog(home)
    log.prompt("look")
    log.run("cd api && printenv MAILER_API_KEY", f"{VALUE}\n")
    log.run("printenv BUILD", f"{OTHER}\n")
    shown = everything_shown(log, tmp_path)
    assert VALUE not in shown
    assert OTHER in shown


def test_a_hunk_belongs_to_the_secret_that_an_earlier_prompt_read(home, tmp_path):
    log = ClaudeLog(home)
    log.prompt("look")
    log.read("app.yaml", "kind: Secret\nstringData:\n  mailer: letmein\n---\nkind: Service\nspec:\n  tier: frontend\n")
    log.prompt("rotate")
    log.edit("app.yaml", "  mailer: letmein", "  mailer: opensesame")
    log.edit("app.yaml", "  tier: frontend", "  tier: backend")
    shown = everything_shown(log, tmp_path)
    assert "tier: backend" in shown
    assert not [value for value in ("letmein", "opensesame") if value in shown]


def test_a_reviews_export_masks_an_edit_as_its_file_is(home, tmp_path):
    repo = Repo(home)
    rows = "".join(f"  key{n}: word{'s' * n}\n" for n in range(6))
    repo.put("app.yaml", f"kind: Secret\nstringData:\n{rows}  mailer_of_the_shop: letmein\n")
    repo.commit("Start")
    repo.edit(repo.session("Rotate"), "app.yaml", "  mailer_of_the_shop: letmein", "  mailer_of_the_shop: opensesame")
    repo.commit("Rotate")
    output_of("review", "HEAD", "-o", tmp_path / "out.html", cwd=repo.path)
    page = (tmp_path / "out.html").read_text()
    assert "x" * len("opensesame") in page
    assert not [value for value in ("letmein", "opensesame") if value in page]


def test_blame_masks_a_file_by_its_path(home):
    repo = Repo(home)
    repo.put(".env", f"MAILER={VALUE}\n")
    repo.commit("Settings")
    assert "MAILER=" + "x" * len(VALUE) in output_of("blame", ".env", cwd=repo.path)
