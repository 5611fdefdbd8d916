# Semantic anchors: the names of well-known practices, each of which tells a model a lot in a few tokens.
# A role names its anchors in roles.yaml. Any other joins a brief when the issue has words from its `when`.
# A repository adds, replaces or (with `null`) removes anchors in .github/school/anchors.yaml.
format: 1
anchors:
  TDD:
    text: Write a test that fails for the reported reason, then the least code that passes it.
  YAGNI:
    text: Build what the issue asks for and nothing that might be needed later.
  KISS:
    text: Of two changes that work, take the one that is quicker to read.
  Fagan Inspection:
    text: Check the change against its requirement line by line; record each defect with its place and severity.
  Five Whys:
    text: Follow the symptom back to its cause, and fix the cause.
    when: [root cause, workaround, traceback]
  Chesterton's Fence:
    text: Find out why code is there before you remove it.
    when: [remove, unused, dead code, legacy, obsolete]
  Boundary Value Analysis:
    text: Test at, just below and just above each limit, and with empty input.
    when: [off by one, boundary, edge case, empty, overflow, out of range]
  Equivalence Partitioning:
    text: Find the class of inputs that the example stands for, and make the whole class work.
  Property-Based Testing:
    text: State what holds for all inputs, such as a round trip, and test that.
    when: [round trip, roundtrip, invariant, fuzz]
  Mutation Testing:
    text: Ask which wrong change would still pass these tests.
  Characterization Test:
    text: Pin what the code does today before you restructure it.
    when: [refactor, rewrite, restructure]
  Delta Debugging:
    text: Shrink the failing input, or the range of changes, until only the cause is left.
    when: [regression, used to work, bisect]
  DRY:
    text: Keep each fact in one place; look for a helper before writing one.
    when: [duplicate code, duplicated, duplication, copy paste]
  SOLID:
    text: Give each unit one reason to change, and keep subtypes usable wherever their base is.
    when: [architecture, coupling, inheritance]
  Design by Contract:
    text: Be explicit about what a function requires and promises, and hold both.
    when: [precondition, postcondition, contract]
  Fail Fast:
    text: Reject bad input where it enters, with a message that names the cause.
    when: [silently, swallowed, error message, validation]
  Least Astonishment:
    text: Behave as the neighbouring functions and the documentation lead a user to expect.
    when: [inconsistent, surprising, confusing]
  Hyrum's Law:
    text: Someone depends on every visible behaviour; change only the one that is asked for.
    when: [backward compatible, backwards compatible, backward compatibility, backwards compatibility, public api]
  Semantic Versioning:
    text: Add and deprecate in a minor release; break only in a major one.
    when: [deprecate, deprecated, deprecation, breaking change]
  OWASP Top 10:
    text: Treat outside input as hostile; check injection, access control and exposed data.
    when: [security, vulnerability, injection, xss, csrf, ssrf, cve, path traversal]
  STRIDE:
    text: Ask who could spoof, tamper, repudiate, read, deny service or gain privilege.
    when: [threat, attacker, spoof, privilege escalation]
  Least Privilege:
    text: Grant only the access that the job needs, for as long as it needs it.
    when: [authorization, authorisation, privilege, access control]
  Idempotency:
    text: Doing it twice must leave the same state as doing it once.
    when: [retry, retries, idempotent, twice]
  Happens-Before:
    text: Name the lock or message that orders each pair of accesses; a sleep orders nothing.
    when: [race condition, deadlock, thread safe, concurrent, concurrency, flaky]
  Measure First:
    text: Profile before optimising, and prefer a better algorithm to a tuned one.
    when: [slow, performance, quadratic, memory leak, latency]
  Unicode Sandwich:
    text: Decode at the way in, work on text, encode at the way out.
    when: [unicode, utf-8, non-ascii, UnicodeDecodeError, UnicodeEncodeError]
  Expand and Contract:
    text: Add the new form, move the data and its readers, and only then drop the old one.
    when: [schema change, data migration]
  Diátaxis:
    text: Keep tutorial, how-to, reference and explanation apart.
    when: [readme, tutorial, docstring]
  WCAG:
    text: Everything works by keyboard, has a name for screen readers, and has enough contrast.
    when: [accessibility, a11y, screen reader, aria]
  Definition of Done:
    text: Every sentence of the issue is met, or its absence is stated.
  Devil's Advocate:
    text: Assume that the change is wrong and look for the input that shows it.
  BLUF:
    text: Put the conclusion first and the evidence after it.
