"""A stand-in for nvidia-smi, since no card can be had where these tests run."""

import os
import sys

V100 = "0, GPU-aaaa, Tesla V100-SXM2-16GB, 535.104.05, 7.0"
H100 = "0, GPU-bbbb, NVIDIA H100 80GB HBM3, 550.54.15, 9.0"
_FIELDS = ("index", "uuid", "name", "driver_version", "compute_cap", "mig.mode.current")


def nvidia_smi(folder, *cards, knows_capability=True, fails_with=None, mig="[N/A]"):
    """The variables that put the stand-in first on PATH."""
    program = folder / "stand-in" / "nvidia-smi"
    program.parent.mkdir(exist_ok=True)
    rows = [dict(zip(_FIELDS, [*card.split(", "), mig], strict=True)) for card in cards]
    program.write_text(
        f"#!{sys.executable}\n"
        "import sys\n"
        f"if {fails_with!r} or ('compute_cap' in sys.argv[1] and not {knows_capability}):\n"
        f"    sys.exit({fails_with!r} or 'Field compute_cap is not a valid field to query.')\n"
        f"for row in {rows!r}:\n"
        "    print(', '.join(row[field] for field in sys.argv[1].partition('=')[2].split(',')))\n"
    )
    program.chmod(0o755)
    return {"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"}
