"""Sites as administrators have them: real ones, saved output, and files that are not clean."""

import csv
import re
import unittest

from support import ROOT, SHARED, CommandTest, needs_shared

SAMPLES = ROOT / "tests" / "samples"
SCHEDULING = ("nodes", "node_classes", "partitions", "slurm_version")
BROKEN_AS_PUBLISHED = {
    "huji-phoenix": "which no NodeName line defines",
    "iastate-pronto": "the site has no nodes",
    "utk-icl": "the site has no nodes",
}


def manifest(*kinds):
    with open(SHARED / "sites" / "MANIFEST.tsv", encoding="utf-8") as rows:
        return [row for row in csv.DictReader(rows, delimiter="\t") if row["kind"] in kinds]


def without_places(value):
    if isinstance(value, dict):
        return {key: without_places(item) for key, item in value.items() if key != "location"}
    return [without_places(item) for item in value] if isinstance(value, list) else value


def swap_key_case(text):
    return re.sub(r"(?m)(^|\s)(\w+)(?= *=)", lambda match: match[0].swapcase(), text)


VARIANTS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace(" ", "\t"),
    "letter case": swap_key_case,
    "blank rows": lambda text: re.sub(r"(?<!\\)\n", "\n \n", text),
    "comment": lambda text: "# Größe — 大\n" + text,
    "no final newline": lambda text: text.rstrip("\n"),
    "prompt": lambda text: "[root@head ~]# cat saved\n" + text,
    "title": lambda text: "Our cluster, 5 January\n=====\n" + text,
}


class InputTest(CommandTest):
    def model(self, *words):
        shown = self.json("show", *words)
        return without_places({key: shown[key] for key in SCHEDULING})


class FormsTest(InputTest):
    def check_variants(self, folder, pattern):
        clean = {path.name: path.read_text() for path in folder.glob(pattern)}
        expected = self.model(self.folder({name: text.encode() for name, text in clean.items()}))
        for variant, change in VARIANTS.items():
            with self.subTest(variant):
                files = {name: change(text).encode() for name, text in clean.items()}
                self.assertEqual(self.model(self.folder(files)), expected)

    def test_variants_of_a_configuration(self):
        self.check_variants(SAMPLES / "input", "*.conf")

    def test_variants_of_saved_output(self):
        self.check_variants(SAMPLES / "22.05", "scontrol-show-[cnp]*[gen].txt")

    def test_what_slurm_would_refuse_is_a_warning(self):
        text = "\ufeffClusterName=c\nSlurmctldHost=h\nNodeName=n\nPartitionName=p Nodes=n\n"
        result = self.sverify("show", self.site(text.encode()))
        self.assertRegex(result.stderr, r"slurm.conf:1: warning: .*byte-order mark.*refuse")

    def test_other_encodings_are_named(self):
        result = self.sverify("show", self.site("ClusterName=c\n".encode("utf-16")), status=2)
        self.assertIn("UTF-16", result.stderr)

    def test_saved_output_gives_the_site_that_printed_it(self):
        for release in ("22.05", "26.05"):
            expected = self.model(SAMPLES / "input", "--slurm-version", release)
            for nodes in expected["node_classes"]:  # the output does not show binding to cores
                if len(nodes["gres"]) == 2:
                    nodes["gres"] = [{**nodes["gres"][0], "count": 4}]
            for form in ("txt", "oneliner.txt"):
                names = ("config.txt", f"node.{form}", f"partition.{form}")
                text = b"".join(
                    (SAMPLES / release / f"scontrol-show-{name}").read_bytes() for name in names)
                with self.subTest(release=release, form=form):
                    self.assertEqual(self.model(self.folder({"all": text}) / "all"), expected)
            self.assertEqual(self.model(SAMPLES / release), expected)


@needs_shared
class RealSitesTest(InputTest):
    def test_counts(self):
        for row in manifest("site", "dump"):
            folder = SHARED / "sites" / row["name"]
            with self.subTest(row["name"]):
                if row["name"] in BROKEN_AS_PUBLISHED:
                    errors = self.sverify("show", folder, status=2).stderr
                    self.assertRegex(
                        errors, r"slurm.conf:\d+: error: .*" + BROKEN_AS_PUBLISHED[row["name"]])
                    continue
                model = self.model(folder)
                self.assertIn(row["nodes"], ("-", str(model["nodes"])))
                self.assertIn(row["partitions"], ("-", str(len(model["partitions"]))))

    def test_templates_are_named(self):
        for row in manifest("template"):
            errors = self.sverify("show", SHARED / "sites" / row["name"], status=2).stderr
            self.assertRegex(errors, r"slurm.conf:\d+: error: .*(Jinja|ERB) template")


if __name__ == "__main__":
    unittest.main()
