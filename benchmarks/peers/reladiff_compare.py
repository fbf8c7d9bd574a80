"""reladiff's comparison of every column of two tables, by checksums, on two threads: `SOURCE#TABLE TARGET#TABLE`."""

import runpy
import sys

sides = [part for address in sys.argv[1:] for part in address.split("#")]
sys.argv[1:] = [*sides, "-k", "l_orderkey", "-k", "l_linenumber", "-c", "%", "-a", "hashdiff", "-j", "2"]
runpy.run_module("reladiff", run_name="__main__")
