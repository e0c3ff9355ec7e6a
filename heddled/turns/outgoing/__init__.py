"""What leaves Heddled when nobody is watching: answers to their routes, and alerts."""
