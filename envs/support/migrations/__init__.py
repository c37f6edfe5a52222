"""Every migration of stored data, as functions on plain dicts.

| Stored thing                        | Format | Earlier formats             |
| ----------------------------------- | ------ | --------------------------- |
| A workdir, its weights, checkpoints | 3      | 1 (56b744d), 2 (139f6e0)    |
| An agent that ships or is embedded  | 2      | 1 (both releases)           |
| A result of the tables              | 2      | 1 (both releases)           |
| A campaign                          | 3      | 1 (56b744d), 2 (139f6e0)    |

Nothing here may depend on today's defaults, since those can change. `released_defaults.json` holds
the defaults of 139f6e0, which include those of 56b744d.
"""
