"""Build the book with only one notebook executed, for an author who is working on it."""

import argparse
import subprocess
import sys

import yaml

from tools.refresh import ROOT, matching, notebooks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="part of the notebook's name, such as 02-mdp")
    name = parser.parse_args().name
    matches = matching(name)
    if len(matches) != 1:
        parser.error(f"{name!r} must match one of {', '.join(path.stem for path in notebooks())}")
    page = matches[0]

    # The other pages are built from their stored outputs, so that links to them resolve.
    config = yaml.safe_load((ROOT / "_config.yml").read_text("utf-8"))
    config["execute"]["exclude_patterns"] = [
        f"{path.parent.name}/{path.name}" for path in notebooks() if path != page
    ]
    # Extensions are looked for beside the config file, and this copy is not in the root.
    extensions = config["sphinx"]["local_extensions"]
    extensions.update({name: str(ROOT / folder) for name, folder in extensions.items()})
    output = ROOT / "_build/pages" / page.stem
    output.mkdir(parents=True, exist_ok=True)
    (output / "_config.yml").write_text(yaml.safe_dump(config), "utf-8")
    options = [f"--config={output}/_config.yml", f"--path-output={output}", "--all", "-q"]
    status = subprocess.run(["jupyter-book", "build", ROOT, "-W", "--keep-going", *options])
    print(output / "_build/html" / page.relative_to(ROOT).with_suffix(".html"))
    sys.exit(status.returncode)


if __name__ == "__main__":
    main()
