"""A small OpenID Connect provider on loopback, whose sign-in page has a link for each user."""

import json
import threading
import time
from base64 import urlsafe_b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa


@contextmanager
def provider(groups_by_user, client_id):
    """Gives the issuer's URL."""
    key = rsa.generate_private_key(65537, 2048)

    def encoded(value):
        data = value if isinstance(value, bytes) else json.dumps(value).encode()
        return urlsafe_b64encode(data).decode().rstrip("=")

    def id_token(user):
        claims = {"iss": issuer, "aud": client_id, "sub": user, "exp": int(time.time()) + 3600}
        claims |= {"email": f"{user}@example.org", "groups": groups_by_user[user]}
        signed = f"{encoded({'alg': 'RS256'})}.{encoded(claims)}"
        return f"{signed}.{encoded(key.sign(signed.encode(), padding.PKCS1v15(), hashes.SHA256()))}"

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path, _, query = self.path.partition("?")
            if path == "/authorize":
                asked = dict(parse_qsl(query))
                back = f"{asked['redirect_uri']}?{urlencode({'state': asked['state']})}"
                links = " ".join(f'<a href="{back}&code={user}">{user}</a>' for user in groups_by_user)
                self.reply(links, "text/html")
            elif path == "/keys":
                modulus = encoded(key.public_key().public_numbers().n.to_bytes(256))
                self.reply(json.dumps({"keys": [{"kty": "RSA", "e": "AQAB", "n": modulus}]}))
            else:
                paths = {
                    "authorization_endpoint": "/authorize",
                    "token_endpoint": "/token",
                    "jwks_uri": "/keys",
                    "issuer": "",
                }
                self.reply(json.dumps({name: issuer + own for name, own in paths.items()}))

        def do_POST(self):
            user = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))["code"]
            self.reply(json.dumps({"access_token": user, "token_type": "Bearer", "id_token": id_token(user)}))

        def reply(self, text, media_type="application/json"):
            self.send_response(200)
            self.send_header("Content-Type", media_type)
            self.end_headers()
            self.wfile.write(text.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        issuer = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield issuer
        finally:
            server.shutdown()
