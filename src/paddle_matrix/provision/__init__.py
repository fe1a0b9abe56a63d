"""Downloads locked files and builds environments from them, as Docker images or local folders.

Start at `provisioner`, which drives the rest:

- What to build: `stacks`, `layers`, `layout`, `archives`, `gpu_code` and `elf`.
- Where it is kept: `store` is the interface, which `images` (with `engine`) and `prefixes`
  implement.
- Downloading: `downloads` takes each file from its `sources`, through `transfer`, and keeps
  `partial_files` for a later run.
- The user's pip, uv and conda settings: `tool_settings`, `indexes`, `passwords` and
  `unread_settings`.
- Disk space: `space`, `budget`, `inventory` and `leases`.
- Resolving and locking: `package_index`, `project_pages`, `wheel_solver`, `conda_solver`,
  `locking`, `wheel_locks` and `gpu_wheels`.
"""
