"""A ticket's attachments are read, and a spreadsheet is mailed."""

import re

import pytest

from tests.support.driver import Driver
from tests.support.office_files import claims, pdf, saved_by_libreoffice, workbook
from tests.support.packages import package

pytestmark = pytest.mark.slow


def test_it_reads_an_issues_files_and_mails_a_spreadsheet_that_libreoffice_opens(server, model, begin, gitea, mailbox):
    number = gitea.add_issue("Claims for March")
    gitea.attach(number, "报销单.xlsx", workbook(claims))
    gitea.attach(number, "invoice.pdf", pdf("Invoice 17 is due"))
    server.send("POST", "/channels", {"name": "Mail", "address": mailbox.address})
    clerk = server.install(package(browser_login=[{"url": gitea.issues_url, "label": "Gitea"}]))
    clerk.sign_in(gitea.login)
    driver = Driver(server, model, None, begin, clerk)
    driver.does("browser_navigate", url=f"{gitea.issues_url}/{number}")

    links = driver.evaluates("() => [...document.querySelectorAll('a[href*=attachments]')].map((it) => it.href)")
    for link in {*re.findall(r'http[^"]+', links)}:
        driver.does("browser_download", url=link)
    assert "Sales | 00042 | 2026-03-05 | ¥1,234.57" in driver.does("Read", file_path="downloads/报销单.xlsx")
    assert "Invoice 17 is due" in driver.does("Read", file_path="downloads/invoice.pdf")
    driver.does("Write", file_path="week.xlsx", rows=[{"Staff no": "00042", "Sum": 1234.57, "Note": "=1+1"}])
    driver.does("notify_channel", channel="email", message="This week's claims.", files=["week.xlsx"])

    [mailed] = mailbox.wait_for(1).iter_attachments()
    opened = saved_by_libreoffice(mailed.get_content(), mailed.get_filename(), "csv")
    assert opened.decode().splitlines() == ["Staff no,Sum,Note", "00042,1234.57,=1+1"]
