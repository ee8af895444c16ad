import json
from importlib import metadata

import pytest

from handeye.core.errors import missing_extra
from handeye.core.installation import install_command

GIT = {"vcs_info": {"vcs": "git", "commit_id": "abc", "requested_revision": "main"}}


@pytest.fixture
def installed_from(tmp_path, monkeypatch):
    monkeypatch.setattr(metadata, "distribution", lambda _: metadata.PathDistribution(tmp_path))
    return lambda url, **more: (tmp_path / "direct_url.json").write_text(json.dumps({"url": url} | more))


@pytest.mark.parametrize(
    ("name", "more", "option"),
    [
        ("my copy", {"dir_info": {"editable": True}}, "-e "),
        ("my copy", {"dir_info": {}}, ""),
        ("handeye-1+local-py3-none-any.whl", {"archive_info": {}}, ""),
    ],
)
def test_an_extra_comes_from_the_same_folder_or_file_while_that_is_there(installed_from, tmp_path, name, more, option):
    installed_from((path := tmp_path / name).as_uri(), **more)
    assert install_command("data") == 'pip install "handeye[data]"'
    path.touch()
    assert install_command() == f'pip install {option}"{path}"'
    assert str(missing_extra("It", "data")) == f'It needs the "data" extra. Run: pip install {option}"{path}[data]"'


@pytest.mark.parametrize(
    ("url", "more", "source"),
    [
        ("https://me:secret@code.example:8443/h.git", GIT, "git+https://code.example:8443/h.git@abc"),
        ("https://secret@code.example/h", GIT | {"subdirectory": "a"}, "git+https://code.example/h@abc#subdirectory=a"),
        ("ssh://git@code.example/h.git", GIT, "git+ssh://git@code.example/h.git@abc"),
        ("file:///my copies/h", GIT, "git+file://localhost/my%20copies/h@abc"),
        ("https://git:secret@code.example/h.whl?token=secret", {"archive_info": {}}, "https://code.example/h.whl"),
    ],
)
def test_an_extra_comes_from_the_same_address_without_its_credentials(installed_from, url, more, source):
    installed_from(url, **more)
    assert install_command("data") == f'pip install "handeye[data] @ {source}"'


def test_an_installation_from_an_index_goes_by_name(installed_from):
    assert install_command("data") == 'pip install "handeye[data]"'
