"""Vendure, a shop whose admin UI reads and writes only through GraphQL. vendure_shop.js starts it."""

import json
import shutil
from contextlib import closing, contextmanager
from pathlib import Path

import httpx

from tests.support.office import cookie_state
from tests.support.processes import free_port
from tests.support.systems.running import installed, serving, temporary_folder

_SIGN_IN = """
    mutation ($user: String!, $password: String!) {
        login(username: $user, password: $password, rememberMe: true) { ... on CurrentUser { channels { token } } }
    }
"""


class Vendure:
    user, password = "shopkeeper", "practice-password"

    def __init__(self, url, socket):
        self.url, self.api_url = url, f"{url}/admin-api"
        self.sign_in_url, self.products_url = f"{url}/admin/login", f"{url}/admin/catalog/products"
        self._database = httpx.Client(transport=httpx.HTTPTransport(uds=str(socket)), trust_env=False, timeout=60)
        # It has a session of its own, which outlasts a sign-out in the browser.
        self._api = httpx.Client(trust_env=False, timeout=60)
        self._sign_in(self._api)
        self.login = self.sign_in()

    def sign_in(self):
        """A new login."""
        with httpx.Client(trust_env=False, timeout=60) as browser:
            answer = self._sign_in(browser)
            (channel,) = answer.json()["data"]["login"]["channels"]
            stored = {"authToken": answer.headers["vendure-auth-token"], "activeChannelToken": channel["token"]}
            items = [{"name": f"vnd__{name}", "value": json.dumps(value)} for name, value in stored.items()]
            return cookie_state(**browser.cookies) | {"origins": [{"origin": self.url, "localStorage": items}]}

    def add_product(self, name):
        """Its id, which is a string. It is enabled."""
        text = {"languageCode": "en", "name": name, "slug": name.lower().replace(" ", "-"), "description": ""}
        mutation = "mutation ($input: CreateProductInput!) { createProduct(input: $input) { id } }"
        return self.ask(mutation, input={"translations": [text]})["createProduct"]["id"]

    def product(self, id):
        return self.ask("query ($id: ID!) { product(id: $id) { name enabled } }", id=id)["product"]

    def history(self, id):
        """One "updated" or "deleted" for each mutation of a product, whether or not it changed anything."""
        sql = "SELECT type FROM product_event WHERE product = ? AND type != 'created' ORDER BY rowid"
        return [event["type"] for event in self.query(sql, id)]

    def keep_enabled(self, id):
        """From now on, disabling this product is answered without an error, and leaves it enabled."""
        self.query(f"""
            CREATE TRIGGER keep_{id} AFTER UPDATE OF enabled ON product WHEN NEW.id = {id} AND NOT NEW.enabled
            BEGIN UPDATE product SET enabled = 1 WHERE id = NEW.id; END
        """)

    def state(self):
        tables = ("product", "product_translation", "product_variant", "product_event")
        return {table: self.query(f"SELECT * FROM {table}") for table in tables}

    def ask(self, document, **variables):
        """The data that the admin API answers with."""
        answer = self._api.post(self.api_url, json={"query": document, "variables": variables}).json()
        assert "errors" not in answer, answer
        return answer["data"]

    def query(self, sql, *values):
        answer = self._database.post("http://localhost", json={"sql": sql, "values": values})
        assert answer.is_success, answer.text
        return answer.json()

    def close(self):
        self._api.close()
        self._database.close()

    def _sign_in(self, client):
        variables = {"user": self.user, "password": self.password}
        return client.post(self.api_url, json={"query": _SIGN_IN, "variables": variables}).raise_for_status()


@contextmanager
def vendure():
    programs, port = installed("vendure"), free_port()
    modules = programs / "node_modules"
    with temporary_folder() as folder:
        # Vendure writes its settings into the admin UI's folder.
        pages = shutil.copytree(modules / "@vendure/admin-ui-plugin/lib/admin-ui/browser", folder / "admin-ui")
        command = [programs / "node", Path(__file__).with_name("vendure_shop.js"), str(port)]
        command += [Vendure.user, Vendure.password, pages]
        env = {"NODE_PATH": str(modules), "VENDURE_DISABLE_TELEMETRY": "true"}
        with (
            serving(command, folder, (folder / "sql.sock").exists, env=env),
            closing(Vendure(f"http://127.0.0.1:{port}", folder / "sql.sock")) as system,
        ):
            yield system
