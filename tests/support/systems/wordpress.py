"""WordPress, on PHP's own server and a MariaDB of its own."""

import json
import os
from contextlib import contextmanager

import httpx

from tests.support.processes import answers, free_port
from tests.support.systems.running import installed, run, serving, temporary_folder

_CONFIG = """<?php
define('DB_HOST', 'localhost:{folder}/mariadb.sock');
define('DB_NAME', 'site');
define('DB_USER', 'site');
define('DB_PASSWORD', '');
define('DB_CHARSET', 'utf8mb4');
define('WP_HOME', '{url}');
define('WP_SITEURL', '{url}');
define('WPMU_PLUGIN_DIR', '{folder}/plugins');
define('WP_HTTP_BLOCK_EXTERNAL', true);
define('DISABLE_WP_CRON', true);
define('DISALLOW_FILE_MODS', true);
$table_prefix = 'wp_';
require_once ABSPATH . 'wp-settings.php';
"""
# Pages would otherwise ask public hosts for emoji and avatars.
_OFFLINE_PLUGIN = """<?php
remove_action('wp_head', 'print_emoji_detection_script', 7);
add_action('admin_init', fn() => remove_action('admin_print_scripts', 'print_emoji_detection_script'));
add_filter('pre_option_show_avatars', '__return_zero');
add_filter('pre_wp_mail', '__return_true');
"""
_INSTALL = """
require ABSPATH . 'wp-admin/includes/upgrade.php';
$user = wp_install('Shop news', $given['user'], 'editor@example.com', false, '', $given['password'])['user_id'];
$preferences = ['core/edit-post' => ['welcomeGuide' => false], '_modified' => gmdate('c')];
update_user_meta($user, 'wp_persisted_preferences', $preferences);
"""
_COMMENT_STATUSES = {"0": "pending", "1": "approved"}


class WordPress:
    user, password = "editor", "practice-password"

    def __init__(self, url, folder):
        self.url, self._folder = url, folder
        self.comments_url = f"{url}/wp-admin/edit-comments.php"
        self.posts_url = f"{url}/wp-admin/edit.php"
        self._php(_INSTALL, "define('WP_INSTALLING', true);", user=self.user, password=self.password)
        self.login = self.sign_in()

    def sign_in(self):
        """A new login."""
        with httpx.Client(trust_env=False, timeout=60) as browser:
            browser.post(f"{self.url}/wp-login.php", data={"log": self.user, "pwd": self.password})
            cookies = [{"name": it.name, "value": it.value, "path": it.path} for it in browser.cookies.jar]
            return {"cookies": [cookie | {"domain": "127.0.0.1"} for cookie in cookies]}

    def expire_logins(self):
        self.query("DELETE FROM wp_usermeta WHERE meta_key = 'session_tokens'")

    def add_post(self, title, text):
        """The id of a published post of one paragraph."""
        content = f"<!-- wp:paragraph -->\n<p>{text}</p>\n<!-- /wp:paragraph -->"
        fields = {"post_title": title, "post_content": content, "post_status": "publish", "post_author": 1}
        return self._php("return wp_insert_post(wp_slash($given));", **fields)

    def add_comments(self, *texts, post=1):
        """The ids of comments that wait for moderation."""
        fields = {"comment_post_ID": post, "comment_author": "reader", "comment_approved": 0}
        comments = [fields | {"comment_content": text} for text in texts]
        return self._php("return array_map('wp_insert_comment', wp_slash($given['comments']));", comments=comments)

    def post(self, id):
        sql = "SELECT post_title title, post_content content, post_status status FROM wp_posts"
        return self.query(f"{sql} WHERE ID = {id:d}")[0]

    def comment_status(self, id):
        """One of pending, approved, spam and trash."""
        status = self.query(f"SELECT * FROM wp_comments WHERE comment_ID = {id:d}")[0]["comment_approved"]
        return _COMMENT_STATUSES.get(status, status)

    def state(self):
        """Leaves out the empty drafts that WordPress makes when the dashboard or the editor opens."""
        return {
            "posts": self.query(
                "SELECT * FROM wp_posts WHERE post_status != 'auto-draft' AND post_type != 'wp_global_styles'"
                " ORDER BY ID"
            ),
            "comments": self.query("SELECT * FROM wp_comments ORDER BY comment_ID"),
            "plugins": self.query("SELECT option_value FROM wp_options WHERE option_name = 'active_plugins'"),
        }

    def query(self, sql):
        return self._php("return $GLOBALS['wpdb']->get_results($given['sql']);", "define('SHORTINIT', true);", sql=sql)

    def _php(self, code, setup="", **given):
        """What the code returns, when it is run inside WordPress."""
        script = f"""
            {setup} require '{installed("wordpress")}/site/wp-load.php';
            echo json_encode((function ($given) {{ {code} }})(json_decode(file_get_contents('php://stdin'), true)));
        """
        environment = {"WORDPRESS_CONFIG": str(self._folder / "config.php")}
        return json.loads(run(["php", "-r", script], self._folder, env=environment, input=json.dumps(given)))


@contextmanager
def wordpress():
    site, port = installed("wordpress") / "site", free_port()
    url = f"http://127.0.0.1:{port}"
    with temporary_folder() as folder:
        (folder / "config.php").write_text(_CONFIG.format(folder=folder, url=url))
        (folder / "plugins").mkdir()
        (folder / "plugins/offline.php").write_text(_OFFLINE_PLUGIN)
        (folder / "data/site").mkdir(parents=True)  # To MariaDB, a folder is a database.
        socket = folder / "mariadb.sock"
        mariadb = ["mariadbd", "--no-defaults", f"--datadir={folder}/data", f"--socket={socket}", "--skip-networking"]
        mariadb += ["--skip-grant-tables", "--skip-innodb", "--default-storage-engine=MyISAM"]
        mariadb += ["--user=root"] if os.geteuid() == 0 else []
        php = ["php", "-d", "opcache.enable_cli=1", "-S", f"127.0.0.1:{port}", "-t", site]
        environment = {"WORDPRESS_CONFIG": str(folder / "config.php"), "PHP_CLI_SERVER_WORKERS": "4"}
        with (
            serving(mariadb, folder, socket.exists),
            serving(php, folder, lambda: answers(f"{url}/wp-includes/version.php"), env=environment),
        ):
            yield WordPress(url, folder)
