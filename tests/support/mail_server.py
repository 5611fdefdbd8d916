"""A fake of AgentMail's REST API, for its real client."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

KEY = "am-0123456789abcdef"
_AT = "2026-01-01T00:00:00Z"


class MailServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.sent, self.replies, self.inbox, self.down = {}, [], {}, False
        self.environ = {"AGENTMAIL_API_KEY": KEY, "AGENTMAIL_BASE_URL": f"http://127.0.0.1:{self.server_address[1]}"}
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def receive(self, sender, subject, text, labels=()):
        name = f"<{len(self.inbox)}@mail.example>"
        self.inbox[name] = {
            "inbox_id": "school", "thread_id": "t", "message_id": name, "labels": ["unread", *labels], "from": sender,
            "to": ["school"], "subject": subject, "text": text, "size": 1,
            "timestamp": _AT, "created_at": _AT, "updated_at": _AT,
        }  # fmt: skip

    def answer(self, method, path, headers, body):
        if self.down or headers["Authorization"] != f"Bearer {KEY}":
            return 403, {"name": "Forbidden", "message": "No."}
        name, *action = [unquote(part) for part in path.removeprefix("/v0/inboxes/school/messages").split("/")[1:]] or [
            ""
        ]
        if name == "send":
            if self.sent.setdefault(headers["Idempotency-Key"], body) != body:
                return 409, {"name": "ConflictError", "message": "The key was used for another request."}
        elif not name:
            unread = [message for message in reversed(self.inbox.values()) if "unread" in message["labels"]]
            return 200, {"count": len(unread), "messages": [{**message, "text": None} for message in unread]}
        elif action == ["reply"]:
            self.replies.append(body["text"])
        else:
            if method == "PATCH":
                self.inbox[name]["labels"].remove(*body["remove_labels"])
            return 200, self.inbox[name]
        return 200, {"message_id": "m", "thread_id": "t"}


class _Handler(BaseHTTPRequestHandler):
    def _handle(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length") or 0)) or "null")
        status, reply = self.server.answer(self.command, urlsplit(self.path).path, self.headers, body)
        data = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PATCH = _handle

    def log_message(self, *_):
        pass
