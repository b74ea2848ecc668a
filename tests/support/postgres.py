"""A throwaway PostgreSQL server on loopback, from Debian's packages."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg
from support.serving import free_port

PROGRAMS = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=Path("/absent/initdb")).parent
PASSWORD = "p@ss:w/rd %41#?&$x"


class Server:
    def __init__(self, port):
        self.port = port
        self.url = f"postgresql://erp:${{ERP_PASSWORD}}@127.0.0.1:{port}/postgres"

    def execute(self, sql):
        login = {"host": "127.0.0.1", "port": self.port, "user": "erp", "password": PASSWORD}
        with psycopg.connect(dbname="postgres", autocommit=True, **login) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None


@contextmanager
def postgres():
    # PostgreSQL refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    port = free_port()
    with TemporaryDirectory() as folder:

        def call(program, *arguments):
            command = [PROGRAMS / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(PASSWORD)
        for path in (folder, Path(folder, "password")) if user else ():
            shutil.chown(path, user)
        call("initdb", "-U", "erp", "--pwfile=password", "--auth=scram-sha-256", "-E", "UTF8", "--no-sync")
        options = f"-h 127.0.0.1 -p {port} -c unix_socket_directories= -c fsync=off"
        call("pg_ctl", "start", "--wait", "-l", "log", "-o", options)
        try:
            yield Server(port)
        finally:
            call("pg_ctl", "stop", "-m", "immediate")
