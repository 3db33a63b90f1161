import gc
import os
import shutil
import signal
import socket
from argparse import ArgumentParser
from contextlib import suppress
from importlib import import_module
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import connections

from crowdsite.accounts.links import first_admin_path
from crowdsite.common.db import writing
from crowdsite.common.jobs import job_models
from crowdsite.operations import claims
from crowdsite.operations.migrating import bring_up_to_date
from crowdsite.operations.supervisor import STOP_SIGNALS, Supervisor


class Command(BaseCommand):
    help = "Migrates, then runs web, worker, beat and broker until Ctrl-C."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="default: 8000")
        parser.add_argument(
            "--demo", action="store_true", help="add two sample projects and print sign-in links"
        )
        parser.add_argument(
            "--share",
            nargs="?",
            const="",
            metavar="NAME",
            help="let others on your network in, by this computer's address or by NAME",
        )

    def handle(self, *, port: int, demo: bool, share: str | None, **options: Any) -> None:
        for number in STOP_SIGNALS:
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, signal.default_int_handler)
        os.environ.setdefault("SPT_NOENV", "1")  # naming a process then leaves its environment readable
        host = "127.0.0.1" if share is None else import_module("crowdsite.operations.sharing").share(share)
        with (
            suppress(KeyboardInterrupt),
            claims.data_folder(),
            claims.port("127.0.0.1" if share is None else "0.0.0.0", port) as listener,
        ):
            address = settings.SITE_URL or f"http://{host}:{listener.getsockname()[1]}"
            self._run(listener, address, demo=demo, shared=share is not None)

    def _run(self, listener: socket.socket, address: str, *, demo: bool, shared: bool) -> None:
        gc.disable()  # loading makes next to no garbage, and each collection walks all that is loaded
        from crowdsite.operations import processes

        embedded, supervisor = settings.EMBEDDED_BROKER_SOCKET, Supervisor()
        broker = processes.broker(embedded) if embedded else None
        if not broker and (problem := processes.broker_problem()):
            raise CommandError(f"REDIS_URL's server cannot be used: {problem}")
        try:
            supervisor.start(*filter(None, [broker]))
            lines = self._prepare(address, demo=demo, shared=shared)
            processes.app.loader.import_default_modules()
            import_module("crowdsite.wsgi")
            gc.enable()
            connections.close_all()  # a connection must not cross a fork
            supervisor.wait_until(lambda: not processes.broker_problem())
            supervisor.start(*processes.background())
            supervisor.wait_until(lambda: all(child.ready for child in supervisor.children))
            # The web server comes last, so that its first answer means that everything runs.
            with claims.explaining_port(listener.getsockname()[1]):
                listener.listen()
            supervisor.start(web := processes.web(listener))
            supervisor.wait_until(lambda: web.ready)
            self.stdout.write("\n".join(lines))
            self.stdout.flush()
            supervisor.keep_running()
        except ChildProcessError as error:
            raise CommandError(str(error)) from error
        finally:
            supervisor.stop(last=broker)
            if embedded:
                shutil.rmtree(embedded.parent, ignore_errors=True)

    def _prepare(self, address: str, *, demo: bool, shared: bool) -> list[str]:
        """Gets the database ready, and returns what to say once the site runs."""
        bring_up_to_date()
        if settings.EMBEDDED_BROKER_SOCKET:
            for model in job_models():
                model.presume_dead()
        links = self._demo_links() if demo else {}
        lines = [f"Crowdsite is running at {address}/"]
        if path := first_admin_path():
            lines.append(f"Create the admin account: {address}{path}")
        lines += [f"Sign in as the demo's {role}: {address}{path}" for role, path in links.items()]
        if shared and address.startswith("http:"):
            lines.append("Others on this network can open it. The traffic is not encrypted.")
        return [*lines, f"Its data is in {settings.DATA_DIR}. Ctrl-C stops it."]

    def _demo_links(self) -> dict[str, str]:
        from crowdsite.operations.demo.seeding import sign_in_paths

        self.stderr.write("Getting the demo ready. The first time, drawing its pictures takes a moment.", str)
        with writing():  # a start that is interrupted leaves no half of a demo
            return sign_in_paths()
