"""A sanitizer's report fails the test that provokes it."""

import os

import pytest

from sandbox.faults import preload
from sandbox.lab import open_lab
from sandbox.waiting import wait_for

# A fake of two bugs. The sanitizers see into memset even in a library that is not instrumented.
BUGS = """
    #include <pthread.h>
    #include <stdlib.h>
    #include <string.h>
    static void *fill(void *block) { return memset(block, 1, BYTES); }
    int fsync(int fd) {
        void *block = malloc(8);
        pthread_t threads[2];
        for (int n = 0; n < 2; ++n) pthread_create(&threads[n], 0, fill, block);
        for (int n = 0; n < 2; ++n) pthread_join(threads[n], 0);
        free(block);
        return 0;
    }"""
# ThreadSanitizer leaves no gap between blocks, so it would report an overrun as whatever the neighbour is.
CASES = {"address": (9, "AddressSanitizer: heap-buffer-overflow"), "thread": (8, "ThreadSanitizer: data race")}


@pytest.mark.threads
def test_a_bug_in_the_service_fails_its_lab():
    written, report = CASES[os.environ.get("SANDBOX_SANITIZER", "address")]
    with pytest.raises(AssertionError, match=report):
        with open_lab() as lab:
            preload(lab.service, BUGS.replace("BYTES", str(written)))
            lab.service.launch()
            wait_for("the report", lambda: "SUMMARY" in lab.service.log())
