#!/bin/sh
# Answers in prose and exits 0, as real agents do when they will not work.
echo "I am sorry, but I cannot help with that."
