"""An agent at work in a copy of a tree. Students, judges, the examiner and Entire all run through here."""
