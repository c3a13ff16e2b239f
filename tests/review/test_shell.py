"""Edits made through the shell."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backstory import Filter
from backstory._review.git.changes import parse_changes
from backstory._review.matching.lines import side_of
from backstory._shell.edits import Shell, here_string_edits
from backstory._shell.syntax import split_commands
from support.codex import CodexLog, patch
from support.cursor import CursorTranscript
from support.repository import code

LINE = "RATE = lookup(region, year)"
PATCH = f"--- a/lib/tax.py\n+++ b/lib/tax.py\n@@ -1 +1 @@\n-RATE = fixed(region, year)\n+{LINE}\n"


@pytest.fixture
def taxed(repo):
    repo.put("lib/tax.py", "RATE = fixed(region, year)\n")
    repo.commit("Before")
    return repo


def spans_after(repo):
    repo.put("lib/tax.py", f"{LINE}\n")
    repo.commit("Change")
    return repo.review("HEAD").spans("lib/tax.py")


@pytest.mark.parametrize(
    "command",
    [
        f"cat > lib/tax.py <<'EOF'\n{LINE}\nEOF",
        f"mkdir -p lib && cd lib && cat <<-EOF >> tax.py\n\t{LINE}\n\tEOF\npytest",
        f"cat <<EOF | sudo tee -a ./lib/tax.py > /dev/null\n{LINE}\nEOF",
        f"echo '{LINE}' >> lib/tax.py",
        f"printf '%s\\n' \"{LINE}\" > lib/tax.py",
        f"git apply <<'EOF'\n{PATCH}EOF",
        f"cat > /tmp/p.diff <<'EOF'\n{PATCH}EOF\npatch -p1 < /tmp/p.diff",
        f"apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: lib/tax.py\n@@\n+{LINE}\n*** End Patch\nEOF",
        f"cat > /tmp/draft <<'EOF'\n{LINE}\nEOF\ncp /tmp/draft lib/tax.py",
        f"bash -lc \"echo '{LINE}' > lib/tax.py\"",
        f"(cd web && npm test); (cd docs); echo '{LINE}' > lib/tax.py",
        f"cd \"$(git rev-parse --show-toplevel)\" && echo '{LINE}' > lib/tax.py",
        f"DIR=lib; echo '{LINE}' > \"${{DIR}}/tax.py\"",
        "sed -i '' 's/fixed(/lookup(/g' lib/tax.py",
        "sed -i -E 's/\\bfixed\\((.*)\\)/lookup(\\1)/' lib/*.py",
        "grep -rl fixed . | xargs sed -i 's/fixed/lookup/'",
        "find . -name '*.py' -exec perl -pi -e 's/fixed/lookup/' {} +",
        f"sed -i '1c\\\n{LINE}' lib/tax.py",
        "python3 - <<'EOF'\np = 'lib/tax.py'\ns = open(p).read().replace('fixed', 'lookup')\nopen(p,'w').write(s)\nEOF",
        f"node -e \"require('fs').writeFileSync('lib/tax.py', '{LINE}\\n')\"",
        f"@'\n{LINE}\n'@ | Set-Content -Path lib/tax.py",
    ],
)
def test_a_command_that_writes(taxed, command):
    log = taxed.session()
    log.run(command)

    assert spans_after(taxed) == [(1, 1, log.id, 1)]


@pytest.mark.parametrize(
    ("command", "output", "failed"),
    [
        (f"cat <<EOF\n{LINE}\nEOF", LINE, False),
        (f"grep '{LINE}' lib/tax.py > /dev/null", "", False),
        (f"git apply --check <<'EOF'\n{PATCH}EOF", "", False),
        (f"git apply <<'EOF'\n{PATCH}EOF\ngit status", "error: patch failed: lib/tax.py:1", False),
        ("sed 's/fixed/lookup/' lib/tax.py", LINE, False),
        (f"cat > lib/tax.py <<'EOF'\n{LINE}\nEOF", "Exit code 1", True),
        (f"echo '{LINE}' > lib/tax.py && pytest", "Permission to use Bash has been denied.", True),
        (f"git commit -q -F - <<'EOF'\nNote\n\necho '{LINE}' > lib/tax.py\nEOF", "", False),
    ],
)
def test_a_command_that_does_not(taxed, command, output, failed):
    taxed.session().run(command, output, failed=failed)

    assert spans_after(taxed) == [(1, 1, None, None)]


def test_a_command_that_was_never_answered_wrote_nothing(taxed):
    taxed.session().use("Bash", {"command": f"echo '{LINE}' > lib/tax.py"})

    assert spans_after(taxed) == [(1, 1, None, None)]


def test_a_log_that_keeps_no_answers_is_believed(taxed):
    log = taxed.session(writer=CursorTranscript)
    log.run(f"echo '{LINE}' > lib/tax.py")
    log.say("Done.")

    assert spans_after(taxed) == [(1, 1, log.id, 1)]


def test_a_write_stands_though_the_test_after_it_fails(taxed):
    log = taxed.session()
    log.run(f"cat > lib/tax.py <<'EOF'\n{LINE}\nEOF\npytest | tail", "Exit code 1\n1 failed", failed=True)

    assert spans_after(taxed) == [(1, 1, log.id, 1)]


def test_a_relative_path_starts_at_an_earlier_cd(taxed):
    log = taxed.session()
    log.run("cd lib")
    log.run(f"echo '{LINE}' > tax.py")

    assert spans_after(taxed) == [(1, 1, log.id, 1)]


def test_a_relative_path_starts_at_the_calls_own_folder(taxed):
    log = taxed.session(writer=CodexLog)
    log.call("exec_command", {"cmd": f"echo '{LINE}' > tax.py", "workdir": "lib"}, "Process exited with code 0")

    assert spans_after(taxed) == [(1, 1, log.id, 1)]


def test_a_codex_script_that_applies_a_patch_and_runs_commands(taxed):
    log = taxed.session(writer=CodexLog)
    script = f"await tools.apply_patch({json.dumps(patch('*** Add File: fee.py', '+FEE = lookup(kind)'))});"
    for command in ("cd docs && make", f"echo '{LINE}' > lib/tax.py"):
        script += f"await tools.exec_command({json.dumps({'cmd': command})});"
    log.call("exec", script, "Script completed")
    taxed.put("fee.py", "FEE = lookup(kind)\n")

    assert spans_after(taxed) == taxed.review("HEAD").spans("fee.py") == [(1, 1, log.id, 1)]


def test_replacing_part_of_a_name(repo):
    log = repo.session()
    log.run("sed -i 's/compute/derive/g' cart.py")
    repo.put("cart.py", code("total").replace("compute", "derive"))
    repo.commit("Rename")

    assert repo.review().spans("cart.py") == [(2, 3, log.id, 1)]


def test_a_script_does_not_write_the_lines_that_it_looks_for(repo):
    log = repo.session()
    repo.write(log, "tax.py", code("tax"))
    log.prompt("Add a fee")
    texts = f"old = '''{code('tax')}'''\nnew = '''{code('tax')}{code('fee')}'''"
    log.run(f"python - <<'EOF'\nf = Path('tax.py')\n{texts}\nf.write_text(f.read_text().replace(old, new))\nEOF")
    repo.append(None, "tax.py", code("fee"))
    repo.commit("Both")

    assert repo.review().spans("tax.py") == [(1, 3, log.id, 1), (4, 6, log.id, 2)]


def test_a_script_that_runs_itself_is_not_followed_without_end():
    line = f"echo '{'bash again.sh;' * 2000}' > again.sh; bash again.sh; echo done > after.txt"

    assert [edit.path for edit in Shell("/").edits(split_commands(line))] == ["/again.sh", "/after.txt"]


PIECES = [
    *"cat echo printf tee sed perl python3 bash git apply patch find rm mv cp cd".split(),
    *"-i -c -e -C -exec %s a.py s/a/b/".split(),
    *[
        "<<",
        "<<<",
        "EOF",
        ">",
        ">>",
        "<",
        "|",
        "&&",
        "(",
        ")",
        "'",
        '"',
        "`",
        "\\",
        "$(cat <<EOF\n",
        "$'",
        "#",
        ".write(",
    ],
    *[" ", " ", " ", "\n", "\r", "\0", "--- a\n+++ b\n@@", "@@ -1,0 +2 @@", "\n+", "\n-", "*** Begin Patch", "@'\n"],
]


@given(st.lists(st.sampled_from(PIECES), max_size=40), st.sampled_from(["", " "]))
def test_no_text_breaks_a_parser(pieces, between):
    line = between.join(pieces)
    for edit in [*Shell("/").edits(split_commands(line)), *here_string_edits(line, "/")]:
        assert edit.added == f"\n{edit.diff}".count("\n+")
    side = side_of(line, "+")
    assert len(side.fingerprints) == len(side.numbers) == len(side.weights)
    pair = f"{'a' * 40} {'b' * 40}\n:100644 100644 1 2 M\0f\0\0"
    assert [change.path for change in parse_changes((pair + line).encode())["a" * 40, "b" * 40]] == ["f"]


def test_a_list_by_file_finds_the_session_that_review_credits(taxed):
    log, refused = taxed.session(), taxed.session()
    log.run(f"cd lib && echo '{LINE}' > tax.py")
    refused.run(f"echo '{LINE}' > lib/tax.py", "Permission denied", failed=True)
    taxed.session().run("echo other > lib/fee.py")

    assert spans_after(taxed) == [(1, 1, log.id, 1)]
    assert [session.run_id for session in taxed.library().list(Filter(file="lib/tax.py"))] == [log.id]
