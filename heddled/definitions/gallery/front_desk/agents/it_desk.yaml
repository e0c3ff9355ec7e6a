name: it_desk
description: Helps with computers, accounts, the network and other equipment.
model: mock/echo
instructions: ./it_desk.md

adapters:
  channels: [webchat]
  tools: [find_tech_advice]
