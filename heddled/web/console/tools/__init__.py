"""The pages about actions: the list, a form for each kind, and the tabs of each one."""
