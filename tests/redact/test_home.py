import pytest

from backstory._redact import Home, home_of, user_home


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("/home/dev", "/home/dev", "~"),
        ("/home/dev/", "cd /home/dev/shop; ls /home/dev.", "cd ~/shop; ls ~."),
        ("/home/dev", "PATH=/home/dev/bin:/home/dev/go", "PATH=~/bin:~/go"),
        ("/home/dev", r'"a\n/home/dev/b \/home\/dev\/c"', r'"a\n~/b ~\/c"'),
        ("/home/dev", "--- a/home/dev/x\n-/home/dev", "--- a/~/x\n-~"),
        ("/home/dev", "file:///home/dev/x", "file://~/x"),
        ("/home/dev", "projects/-home-dev-shop/a", "projects/~-shop/a"),
        ("/home/dev", "文件在/home/dev/x \x1b[1G/home/dev /@fs/home/dev/x", "文件在~/x \x1b[1G~ /@fs~/x"),
        ("/home/dev", "?file=%2Fhome%2Fdev%2Fx", "?file=~%2Fx"),
        ("/home/dev", "../../home/dev/a.py:3 ..//home/dev ../../../home/dev", "../../~/a.py:3 ../~ ../../../~"),
        (r"C:\Users\Dev", r"..\..\C:\Users\Dev\x", r"..\..\~\x"),
        ("/home/dev", "_/home/dev/a_ __/home/dev__ ~~/home/dev/a~~", "_~/a_ __~__ ~~~/a~~"),
        ("/home/dev", "**_/home/dev_** **Path**/home/dev [a](/home/dev)", "**_~_** **Path**~ [a](~)"),
        ("/home/a_b", r"/home/a\_b/x", "~/x"),
        (r"C:\Users\Dev", r"\\?\C:\Users\Dev\x", r"\\?\~\x"),
        ("/home/zoë b", r"/home/zo\u00eb b/x file:///home/zo%C3%AB%20b", "~/x file://~"),
        (r"C:\Users\Dev", r"c:/users/dev/x C:\\Users\\Dev\\x C--Users-Dev-shop", r"~/x ~\\x ~-shop"),
    ],
)
def test_the_home_is_abbreviated(path, text, expected):
    assert Home(path).abbreviate(text) == expected


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("/home/dev", "/home/devon /data/home/dev /home/dev.bak /home/dev-2 ./home/dev -home-devon -data-home-dev"),
        ("/home/dev", "/数据/home/dev %2Fdata%2Fhome%2Fdev"),
        ("/home/dev", "/home/dev_2 /home/dev_/x my_/home/dev ~/home/dev"),
        ("/root", "tool --root --root-dir -root"),
        ("/", "/home/dev /"),
        ("", "/home/dev"),
    ],
)
def test_other_paths_stay(path, text):
    assert Home(path).abbreviate(text) == text


def test_links_are_resolved(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "real")
    assert Home(str(tmp_path / "link")).abbreviate(f"{tmp_path}/real/a {tmp_path}/link/b") == "~/a ~/b"


def test_user_home_follows_the_environment(home):
    assert user_home() == str(home)


@pytest.mark.parametrize(
    ("working_dir", "expected"),
    [
        ("/Users/robin.example/shop", "/Users/robin.example"),
        ("/home/dev", "/home/dev"),
        ("/var/home/dev/shop", "/var/home/dev"),
        (r"C:\Users\Robin Roe\shop", r"C:\Users\Robin Roe"),
        ("/mnt/c/Users/robin/shop", "c:/Users/robin"),
        *((folder, "") for folder in ("", "/home", "/home/", "/srv/home/dev", "/Users/Shared/shop", "/workspace")),
    ],
)
def test_a_working_directory_shows_its_machines_home(working_dir, expected):
    assert home_of(working_dir) == expected


def test_other_machines_homes_are_added_to_a_copy():
    own = Home("/home/dev")
    text = r"/home/dev/a /Users/robin/b C:\Users\Robin\c"
    assert own.including(["/Users/robin", "", "c:/Users/robin"]).abbreviate(text) == r"~/a ~/b ~\c"
    assert own.abbreviate(text) == r"~/a /Users/robin/b C:\Users\Robin\c"
