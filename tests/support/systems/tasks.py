"""One task on each real system, as a model and as a person would do it."""

from itertools import count

from tests.support.systems.running import query

THINGS = ("printer", "lift", "kettle", "door", "lamp", "scanner")
_numbers = count(100)


def titles(how_many, state="broken"):
    return [f"The {THINGS[n % 6]} in room {next(_numbers)} is {state}" for n in range(how_many)]


class Gitea:
    system, action = "gitea", "Close Issue"

    def __init__(self, gitea):
        query(gitea.database, "UPDATE issue SET is_closed = 1")
        self.gitea, self.start = gitea, gitea.issues_url

    def add(self, titles):
        return [self.gitea.add_issue(title) for title in titles]

    def by_model(self, driver, number, title):
        driver.does("browser_navigate", url=f"{self.start}/{number}")
        driver.clicks("Close Issue")

    def by_hand(self, person, title):
        person.clicks(f"a:text('{title}')")
        person.clicks("#status-button")

    def times_done(self, number):
        return self.gitea.history(number).count("close")


class Trac:
    system, action = "trac", "Resolve"

    def __init__(self, trac):
        query(trac.database, "UPDATE ticket SET status = 'closed'")
        self.trac, self.start = trac, f"{trac.url}/report/1?max=20"

    def add(self, titles):
        return [self.trac.add_ticket(title) for title in titles]

    def by_model(self, driver, number, title):
        driver.does("browser_navigate", url=self.start)
        driver.does("browser_snapshot")
        driver.clicks(title)
        driver.clicks("Modify Ticket")
        driver.fills("resolve", True)
        driver.clicks("Submit changes")

    def by_hand(self, person, title):
        person.clicks(f"a:text('{title}')")
        person.clicks("a:text('Modify Ticket')")
        person.clicks("#action_resolve")
        person.picks("#action_resolve_resolve_resolution", "wontfix")
        person.clicks("[name=submit]")

    def times_done(self, number):
        changes = "SELECT * FROM ticket_change WHERE ticket = ? AND field = 'status' AND newvalue = 'closed'"
        return len(query(self.trac.database, changes, number))


class WordPress:
    system, action = "wordpress", "Spam"

    def __init__(self, wordpress):
        wordpress.query("UPDATE wp_comments SET comment_approved = 'trash'")
        self.wordpress, self.start = wordpress, wordpress.comments_url

    def add(self, titles):
        return self.wordpress.add_comments(*titles)

    def by_model(self, driver, id, title):
        driver.does("browser_navigate", url=self.start)
        driver.does("browser_snapshot")
        driver.clicks("Mark this comment as spam", after=title)

    def by_hand(self, person, title):
        person.points_at(f"p:text('{title}')")
        person.clicks(f"tr:has-text('{title}') .spam a")

    def times_done(self, id):
        return int(self.wordpress.comment_status(id) == "spam")


class Django:
    system, action = "django_admin", "Save"

    def __init__(self, admin):
        admin.reset()
        self.admin, self.start = admin, admin.users_url

    def add(self, titles):
        return [self.admin.add_user(title.replace(" ", "_")) for title in titles]

    def by_model(self, driver, id, title):
        driver.does("browser_navigate", url=f"{self.start}{id}/change/")
        driver.fills("Active", False)
        driver.clicks('Save"')

    def by_hand(self, person, title):
        person.clicks(f"a:text('{title.replace(' ', '_')}')")
        person.clicks("label:text('Active')")
        person.clicks("[name=_save]")

    def times_done(self, id):
        return len(self.admin.query("SELECT * FROM django_admin_log WHERE object_id = ?", str(id)))
