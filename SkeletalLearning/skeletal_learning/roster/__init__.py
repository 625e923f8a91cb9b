"""Who is who: from paths, tables and decisions to cases. Nothing here knows of geometry."""
