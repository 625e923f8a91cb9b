"""Statistics on arrays. Nothing here knows of files, meshes or studies."""
