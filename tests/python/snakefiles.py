"""Running the Snakefile in the working folder."""

import functools

import engines
from runners import stored_in


def snakemake(*words, values=(), **options):
    """Few of these steps are pure, and most tests are about what does not run again."""
    return engines.snakemake(*words, values={"resume": True, **dict(values)}, **options)


def results(*words, **values):
    snakemake(*words, values=values)
    return stored_in(values.get("store", "stepbind-store"))


def printed(*words, code=0, **values):
    done = snakemake(*words, values=values, code=code)
    return done.stdout + done.stderr


refusal = functools.partial(printed, code=1)
