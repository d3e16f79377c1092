from recovery.aliases import Aliases

Aliases({"tests.desk": "tests.support.desk", "tests.stack": "tests.support.stack"})
