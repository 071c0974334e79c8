"""Why a cell failed, from the answers that it kept. It comes after the verdict."""
