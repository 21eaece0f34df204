      - name: Install gatebook
        env:
          GATEBOOK_SOURCE: ${{ vars.GATEBOOK_SOURCE }}
        run: |
          : "${GATEBOOK_SOURCE:?Set this repository variable to git+URL@COMMIT, where gatebook is hosted}"
          cd "$RUNNER_TEMP" # no file of the change has a say here
          python3 -I -m venv gatebook-venv
          gatebook-venv/bin/python -I -m pip install --quiet "$GATEBOOK_SOURCE"
      - run: $RUNNER_TEMP/gatebook-venv/bin/gatebook github
        env:
          GITHUB_TOKEN: ${{ github.token }}
