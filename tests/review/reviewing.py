"""A scratch project with a base to compare it against."""

import json
import os
import shutil
import subprocess

from support.project import Project

# The user's own git settings, and the repository of a hook that runs the tests, must not reach the scratch one.
GIT_ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | {
    "GIT_CONFIG_GLOBAL": os.devnull,
    **{f"GIT_{who}_NAME": "test" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "test@example.com" for who in ("AUTHOR", "COMMITTER")},
}


def git(folder, *arguments, given=None):
    done = subprocess.run(
        ["git", *arguments], cwd=folder, env=GIT_ENVIRONMENT, input=given, capture_output=True, text=True, check=True
    )
    return done.stdout.strip()


class Reviewed(Project):
    against = "before"

    def keep(self):
        """Make the specs as they stand the base, in a folder."""
        shutil.rmtree(self.folder / "before", ignore_errors=True)
        shutil.copytree(self.specs, self.folder / "before")

    def commit(self):
        """Make the specs as they stand the base, in git."""
        git(self.folder, "init", "-q", "-b", "main")
        git(self.folder, "add", "-A")
        git(self.folder, "commit", "-q", "--allow-empty", "-m", "base")
        self.against = "main"

    def edit(self, name, old, new):
        text = (self.specs / name).read_text(encoding="utf-8")
        assert old in text
        (self.specs / name).write_text(text.replace(old, new, 1), encoding="utf-8")

    def describe(self, owner, name, /, **changes):
        """Change a field of the snapshot, or add it. With no changes, remove it."""
        path = self.specs / "describe" / f"{owner}.json"
        document = json.loads(path.read_bytes())
        fields = {field["name"]: field for field in document["fields"]}
        fields[name] = changes and fields.get(name, {"name": name}) | changes
        path.write_text(json.dumps(document | {"fields": list(filter(None, fields.values()))}))

    def diff(self, *arguments):
        return self.mapc("diff", "--against", self.against, *arguments)

    def report(self, *arguments):
        result = self.diff("--format", "json", *arguments)
        assert result.stdout, result.stderr
        return json.loads(result.stdout)

    def changes(self, *arguments):
        """Each change as a line, with `!` before a risky one."""
        return [
            f"{'!' * each['risky']}{each['spec']} {each['topic']} {each['subject']}".rstrip() + f": {each['what']}"
            for each in self.report(*arguments)["changes"]
        ]
