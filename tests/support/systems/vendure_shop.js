// Starts Vendure in the current folder. Arguments: the port, the user, the password and the admin UI's folder.
const { createServer } = require("node:http");
const { json } = require("node:stream/consumers");
const { AdminUiPlugin } = require("@vendure/admin-ui-plugin");
const { bootstrap, DefaultSearchPlugin, EventBus, ProductEvent, TransactionalConnection } = require("@vendure/core");

const [port, identifier, password, path] = process.argv.slice(2);

async function main() {
  const app = await bootstrap({
    apiOptions: { hostname: "127.0.0.1", port: Number(port) },
    authOptions: { tokenMethod: ["bearer", "cookie"], superadminCredentials: { identifier, password } },
    dbConnectionOptions: { type: "sqljs", synchronize: true },
    paymentOptions: { paymentMethodHandlers: [] },
    plugins: [
      DefaultSearchPlugin.init({}),
      // Without a picture of its own, the sign-in page asks Vendure's site for one.
      AdminUiPlugin.init({ route: "admin", app: { path }, adminUiConfig: { loginImageUrl: "favicon.ico" } }),
    ],
  });
  const database = app.get(TransactionalConnection).rawConnection;

  // Vendure keeps no history of a product, but announces each update, even one that changes nothing.
  await database.query("CREATE TABLE product_event (product INTEGER, type TEXT)");
  app.get(EventBus).registerBlockingEventHandler({
    id: "product-history",
    event: ProductEvent,
    handler: ({ entity, type }) => database.query("INSERT INTO product_event VALUES (?, ?)", [entity.id, type]),
  });

  // The database is in this process's memory. Tests reach it through a socket, which no page can.
  createServer(async (request, response) => {
    try {
      const { sql, values } = await json(request);
      response.end(JSON.stringify(await database.query(sql, values)));
    } catch (error) {
      response.writeHead(500).end(String(error));
    }
  }).listen("sql.sock");
}

main();
