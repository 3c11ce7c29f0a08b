"""Carrying the outbox's statements to a learning record store, in order and once each.

A statement is marked as doubtful before it leaves. If no answer comes it stays so, and the store is
asked for it before it is sent again. A store that will not say still knows it by its id.
"""

import httpx

from rightseat.runtime.lms.outbox import Letter, Outbox, Store

BATCH = 50
_PATIENCE = 10.0  # s
_TAKEN, _CONFLICT = (200, 204), 409
_UNFIT = (400, 413, 422)  # the statement's fault, so that trying again will not help
_ADVICE = {
    401: "The store refused the user name or password.",
    403: "The store does not let this user write statements.",
    404: "There is no store at this address.",
}


class _Outage(Exception):
    """The message holds nothing that the store said, which might repeat the password."""


def deliver(outbox: Outbox) -> bool:
    """Send one batch, and note how it went. True if the store answered."""
    store, letters = outbox.store(), outbox.due(BATCH)
    if store is None or not letters:
        return True
    trouble = None
    try:
        with _client(store) as client:
            _send(client, outbox, [x for x in letters if not _arrived(client, outbox, x)])
    except httpx.HTTPError as error:
        trouble = f"The store cannot be reached ({type(error).__name__})."
    except _Outage as outage:
        trouble = str(outage)
    outbox.note(trouble)
    return trouble is None


def _client(store: Store) -> httpx.Client:
    return httpx.Client(
        base_url=store.endpoint,
        auth=(store.user, store.password) if store.user or store.password else None,
        headers={"X-Experience-API-Version": "1.0.3", "Content-Type": "application/json"},
        timeout=_PATIENCE,
        follow_redirects=False,
        trust_env=store.endpoint.startswith("https:"),  # a proxy could read anything else
    )


def _arrived(client: httpx.Client, outbox: Outbox, letter: Letter) -> bool:
    if not letter.doubtful:
        return False
    answer = client.get("statements", params={"statementId": letter.id})
    if answer.status_code >= 500 or answer.status_code == 429:
        raise _outage(answer.status_code)
    if arrived := answer.status_code == 200 and letter.id in answer.text:
        outbox.mark([letter], "sent")
    return arrived


def _send(client: httpx.Client, outbox: Outbox, letters: list[Letter]) -> None:
    if not letters:
        return
    outbox.mark(letters, "doubtful")
    answer = client.post("statements", content=f"[{','.join(x.body for x in letters)}]")
    status = answer.status_code
    if status in (_CONFLICT, *_UNFIT) and len(letters) > 1:  # a batch is taken whole or not at all
        for letter in letters:
            _send(client, outbox, [letter])
    elif status == 200 and answer.text.lstrip().startswith("<"):
        raise _Outage("A web page answered instead of a store. Check the address.")
    elif status in (*_TAKEN, _CONFLICT):
        outbox.mark(letters, "sent")
    elif status in _UNFIT:
        outbox.mark(letters, "refused")
    else:
        raise _outage(status)


def _outage(status: int) -> _Outage:
    if 300 <= status < 400:
        return _Outage("The store redirects, and passwords do not follow. Give its final address.")
    return _Outage(_ADVICE.get(status, f"The store answers with error {status}."))
