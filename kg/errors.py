"""The one error tree. Each message is a single line that says what to do next."""


class CreditGraphError(Exception):
    """Something the user can put right. The command line prints it without a traceback."""


class ServerError(CreditGraphError):
    """Neo4j cannot be fetched, started, reached or signed in to."""


class DamageError(ServerError):
    """The local Neo4j's files have lost something that was committed, or cannot be opened."""


class InputError(CreditGraphError):
    """A file, name or option is wrong or ambiguous."""


class ModelUnavailable(InputError):
    """A run's scores and tables can be read, but its model cannot be applied."""


class QueryError(CreditGraphError):
    """Typed Cypher is invalid, refused or too slow."""


class StoreError(CreditGraphError):
    """The graph is not in a state to answer: empty, half loaded, busy or from a newer release."""
