"""Usage: python -m scripts.route_tables DATA_FOLDER [--only STEP ...]. docs/routing.md describes the folder."""

import argparse
import time
from pathlib import Path

from .lookups import build_word_tables
from .sentences import build_sentence_model
from .taggers import build_english_tagger, build_manglish_tagger

# In order: each step reads the tables of the first.
_STEPS = {
    "words": build_word_tables,
    "manglish": build_manglish_tagger,
    "english": build_english_tagger,
    "sentences": build_sentence_model,
}

parser = argparse.ArgumentParser(description="Rebuilds the tables in voicegw/route/tables.")
parser.add_argument("data", type=Path, help="the folder with the training files")
parser.add_argument("--only", nargs="+", choices=_STEPS, default=_STEPS, help="the steps to run; default: all")
arguments = parser.parse_args()
if not (arguments.data / "ml_wordfreq.tsv.gz").is_file():
    parser.error(f"{arguments.data} has no ml_wordfreq.tsv.gz")
for name, build in _STEPS.items():
    if name in arguments.only:
        started = time.process_time()
        build(arguments.data)
        print(f"{name}: {time.process_time() - started:.0f} s of CPU", flush=True)
