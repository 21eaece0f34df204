def skill_file(name, description="Sorts tickets. Use when a ticket arrives.", more=""):
    return f"---\nname: {name}\ndescription: {description}\n{more}---\n\n# Steps\n\nRead the ticket.\n"
