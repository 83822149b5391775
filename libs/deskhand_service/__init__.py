"""What every service needs: routes, errors, settings, a database, encryption and logs."""
