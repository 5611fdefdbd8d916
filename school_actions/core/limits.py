"""The stated limits. Input past one is refused, never silently cut."""

KIB = 1024
MIB = 1024 * KIB

ISSUE_BYTES = 1 * MIB
CONFIG_BYTES = 256 * KIB
YAML_DEPTH = 32
YAML_NODES = 50_000  # counted with aliases expanded
PATCH_BYTES = 20 * MIB
PATCH_FILES = 3000
PARSE_SECONDS = 20  # of processor time, for the source files that a patch leaves changed
OUTPUT_BYTES = 1 * MIB  # kept of one command's output: its start and its end
OUTPUT_FLOOD_BYTES = 512 * MIB  # a command that prints more is ended
STATUS_BYTES = 1 * MIB
REPORT_BYTES = 1 * MIB
JUDGE_REPLY_BYTES = 1 * MIB
TRAJECTORY_BYTES = 512 * KIB
BOOKBAG_BYTES = 256 * MIB  # packed, between jobs

ATTEMPTS_PER_STUDENT = 2
ATTEMPTS_PER_TASK = 4
OUTAGES_IN_A_ROW = 3
OVERLOADS_IN_A_ROW = 10  # with the waits between them, about a day
