"""python -m xvmqp.experiments.study [RESULTS.json]: run what the file lacks, and report."""

import json
import sys
from pathlib import Path

from joblib import Parallel, delayed

from xvmqp.data.atomic import atomic_write, check_writable
from xvmqp.experiments.study.cases import cases
from xvmqp.experiments.study.methods import compare
from xvmqp.experiments.study.report import study_page


def main(path: Path) -> None:
    check_writable(path)
    results = json.loads(path.read_bytes()) if path.exists() else {}
    for name, case in cases().items():
        if name not in results:
            print(name, file=sys.stderr)
            splits = Parallel(2)(delayed(compare)(case, seed) for seed in range(case.repeats))
            results[name] = {method: [split[method] for split in splits] for method in splits[0]}
            with atomic_write(path) as file:
                file.write(json.dumps(results).replace("]}, ", "]},\n ").encode() + b"\n")
    print(study_page({name: results[name] for name in cases()}), end="")


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "study.json"))
