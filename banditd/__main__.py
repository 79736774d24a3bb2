import sys
from pathlib import Path

if __name__ == "__main__":
    # `python -m` searches the working directory first, where the user may have an agent.py.
    if (here := str(Path.cwd())) in sys.path and Path(__file__).parents[1] != Path(here):
        sys.path.remove(here)

    from banditd.main import main

    main()
